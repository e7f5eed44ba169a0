// The top of a task: its stages by repository, and why it stands where it does.
import { exact, h } from "./dom.js";
import { icon } from "./icons.js";
import { capital, plural, qualified, shellWord, standing } from "./words.js";

const steps = ["Prepare", "Agent", "Guard", "Commit", "Check", "Land"];

export function overview({ card, run, operation }, problem) {
  const error = problem ?? operation?.error;
  return [
    error && h("div.callout", { "data-key": "error", "data-tone": "failed", role: "alert" }, h("p", error)),
    run && h("div.picture", { "data-key": "picture", "data-cause": card.run.cause }, lanes(run), ticker(card, run, operation), notices(operation)),
    run?.failure && run.failure.cause !== "review" && trouble(card, run),
    operation?.kept?.length > 0 && h("div.callout", { "data-key": "kept", "data-tone": "plain" },
      h("strong", "The work is kept"), h("p", "To get it back:"),
      h("pre", operation.kept.map(({ path, ref }) => `git -C ${shellWord(path)} cherry-pick --no-commit ${ref}`).join("\n"))),
  ];
}

function lanes(run) {
  return h("table.lanes", { "aria-label": "Stages by repository" },
    h("thead", h("tr", h("th", { scope: "col" }, "Repository"), steps.map((step) => h("th", { scope: "col" }, step)))),
    h("tbody", run.lanes.map(({ repo, target, cells }) => h("tr", { "data-key": repo },
      h("th", { scope: "row" }, h("strong", repo), h("span", target)),
      cells.map(({ state, note }) => h("td", { "data-state": state, title: capital(state) },
        h("span.stop", h("span.node", icon(state), h("span.unseen", state)), note && h("span.note", note))))))));
}

// ticker is the line under the picture, which says what is happening or what comes next.
function ticker(card, run, operation) {
  const undoing = run.undoing ? "Undoing. " : "";
  let text;
  if (operation?.working) text = undoing + (operation.activity ?? `${card.run.status === "running" ? standing(card.run)[0] : "Working"}…`);
  else if (card.run.status === "running") text = `${undoing}Another dojo is running this. To stop it, press Ctrl-C there.`;
  else if (card.run.cause === "review") text = ["Nothing lands until you approve it.", ...(run.remarks ?? []).map((remark) => remark + ".")].join(" ");
  else if (card.run.status === "interrupted") text = `${undoing}Resume continues from where it stopped.`;
  else if (run.next && !run.failure) text = ["Next, in a terminal: ", h("code", run.next)];
  return text && h("p.ticker", text);
}

// notices are the lines that the same command would have printed. Abandoning prints only warnings.
function notices({ notices: lines = [], kept } = {}) {
  return lines.length > 0 && h("details.ticker", { "data-key": kept ? "warnings" : "notices", open: !!kept },
    h("summary", `${plural(lines.length, "message")} from dojo`), h("ul", lines.map((line) => h("li", line))));
}

export function violations(list) {
  const most = 50;
  return h("ul.violations",
    list.slice(0, most).map(({ rule, repo, subject, detail }) => h("li", h("span.chip", rule), h("code", exact(qualified(repo, subject))), " ", detail)),
    list.length > most && h("li", `and ${plural(list.length - most, "more", "more")}; the files are marked under Changes`));
}

function trouble(card, { failure, violations: held = [], folder }) {
  if (failure.cause === "interrupted") return null;
  const [label, tone] = standing(card.run);
  const listed = failure.cause === "guard" && held.length > 0;
  return h("div.callout", { "data-key": "failure", "data-tone": tone },
    h("strong", label, !listed && failure.repo && ` in ${failure.repo}`),
    listed ? violations(held) : h("p", failure.summary),
    !listed && failure.output && failure.cause !== "check" && h("pre", { tabindex: 0 }, failure.output),
    failure.fix && h("p", failure.fix),
    !listed && folder && h("p.aside", "Worktrees: ", h("code", folder)));
}
