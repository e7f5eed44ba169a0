// The tabs that need nothing but the task's detail.
import { empty, h } from "./dom.js";
import { icon } from "./icons.js";
import { ago, capital, duration, facts, plural, qualified, usage } from "./words.js";

export function checks({ run }, openLog) {
  if (!run.verdicts?.length) return empty("No check has run", "Checks run once the agent has finished and the guards have passed, on the trees that would land.");
  return h("div.stack", run.verdicts.toSorted((a, b) => a.passed - b.passed).map(({ check, passed, ending, output, duration: took, log }) =>
    h("details.box", { "data-key": `${check.repo}:${check.id}:${passed}`, open: !passed },
      h("summary", icon("fold"),
        h("span.node", { "data-state": passed ? "done" : "failed" }, icon(passed ? "done" : "failed"), h("span.unseen", passed ? "passed" : "failed")),
        h("strong", qualified(check.repo, check.id)), h("code.grow", check.argv.join(" ")),
        facts(!passed && ending, duration(took / 1e6))),
      output && h("pre.output", { tabindex: 0 }, output),
      h("p.pad", log ? h("button.link", { onclick: () => openLog(log.replace(/\.log$/, "")) }, "Open the log") : "It printed nothing."))));
}

const entry = (kind, who, details, ...body) => h(`li.${kind}`, facts(h("strong", who), details), body);

// conversation tells what the agents said, and what people said to them, in order.
export function conversation({ run }) {
  const entries = [
    ...(run.notes ?? []).map(({ at, text }) => [at, entry("person", "Feedback", ago(at), prose(text))]),
    ...(run.approvals ?? []).map(({ at, by, violations = [] }) =>
      [at, entry("person", `Approved by ${by}`, [ago(at), violations.length > 0 && `with ${plural(violations.length, "exception")}`])]),
    ...(run.turns ?? []).map(({ agent, started_at: start, ended_at: end, usage: used, message, handoff }) =>
      [start, entry("agent", agent, [ago(start), end ? duration(new Date(end) - new Date(start)) : "not finished", ...usage(used)],
        message && prose(message), handoff && h("ul", handoff.map((line) => h("li", line))))]),
  ].sort(([a], [b]) => new Date(a) - new Date(b));
  return entries.length ? h("ol.talk", entries.map(([, node]) => node)) : empty("No agent has worked on this run");
}

export function description({ item, run, history = [] }) {
  if (!item) return h("div.about", run.brief ? prose(run.brief) : empty("This task has no description"));
  const fields = Object.entries({
    Status: capital(item.status), "Waiting for": item.block_reason, Conclusion: item.conclusion, Due: item.due_on,
    Targets: item.targets?.join("\n"), "Depends on": item.depends_on?.join(", "), Issue: item.issue, File: item.path,
  }).filter(([, value]) => value && value !== "-");
  return h("div.about",
    prose((item.body ?? "").replace(/^# .*\n/, "")),
    h("div.side",
      h("dl", fields.map(([name, value]) => [h("dt", name), h("dd", value)])),
      history.length > 0 && h("h3", "History"),
      h("ol", history.slice(-20).reverse().map(({ action, actor, ts }) => h("li", facts(h("strong", capital(action)), actor, ago(ts)))))));
}

// prose gives Markdown its headings and code, and leaves the rest as it was typed. Links and images stay text.
function prose(markdown) {
  const inline = (text) => text.split(/`([^`\n]+)`/).map((piece, i) => (i % 2 ? h("code", piece) : piece));
  const blocks = markdown.replaceAll("\r\n", "\n").split(/^```.*\n([^]*?)^```[ \t]*$|^#{1,6} +(.*)$/m);
  return h("div.prose", blocks.map((text, i) => {
    if (!text?.trim()) return null;
    return [() => h("p", inline(text.replace(/^\n+|\n+$/g, ""))), () => h("pre", { tabindex: 0 }, text), () => h("h3", inline(text))][i % 3]();
  }));
}
