import { exact, h } from "./dom.js";

// What the file's heading already says.
const redundant = /^(diff --git |index |--- |\+\+\+ |similarity index |rename (from|to) )/;
const wholeFile = /^@@ (-0,0 |\S+ \+0,0 )/;
const plainer = {
  "new file mode 100644": "New file", "new file mode 100755": "New executable file", "new file mode 120000": "New symbolic link",
  "deleted file mode 100644": "Deleted", "deleted file mode 100755": "Deleted",
};
// Lines are grouped so that the browser can skip the groups that are out of view.
const group = 100;

// drawPatch fills body with one file's lines. loadRest is false where the page can get no more of them.
export function drawPatch(body, { text, omitted }, loadRest) {
  const rows = parse(text), groups = [];
  for (let i = 0; i < rows.length; i += group) groups.push(h(i ? "div.later" : "div", rows.slice(i, i + group)));
  const rest = omitted && h("p.pad", `${Math.ceil(omitted / 1024).toLocaleString("en")} kB more of this file's change. `,
    loadRest ? h("button.link", { onclick: loadRest }, "Show it") : ["Read it with ", h("code", "dojo exec diff"), "."]);
  body.replaceChildren(...groups, rest || (rows.length ? "" : h("p.pad", "The content is the same.")));
}

function parse(text) {
  const rows = [];
  let inHeader = true, before = 0, after = 0;
  for (const line of text.split("\n").slice(0, -1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    inHeader = line.startsWith("diff ") || (inHeader && !hunk);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if ((inHeader && redundant.test(line)) || wholeFile.test(line)) continue;
    if (inHeader || hunk || line.startsWith("\\")) rows.push(h("div.meta", exact(plainer[line] ?? line)));
    else if (line[0] === "+") rows.push(row("ins", "", after++, line));
    else if (line[0] === "-") rows.push(row("del", before++, "", line));
    else rows.push(row("span", before++, after++, line));
  }
  return rows;
}

function row(tag, before, after, line) {
  const crlf = line.endsWith("\r");
  return h(`div.line.${tag === "span" ? "same" : tag}`,
    h("span.number", { "data-n": before, "aria-hidden": "true" }), h("span.number", { "data-n": after, "aria-hidden": "true" }),
    h(`${tag}.text${crlf ? ".crlf" : ""}`, exact(line.slice(1, crlf ? -1 : undefined))));
}
