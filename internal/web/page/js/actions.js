// A task's buttons. Each one's ask resolves to something once its order has been accepted, and to null if none was given.
import { post, taskPath } from "./api.js";
import { counts, total } from "./diff.js";
import { h } from "./dom.js";
import { ask, field, reviewChoice } from "./forms.js";
import { violations } from "./overview.js";
import { plural } from "./words.js";

const order = (view, name, body) => post(taskPath(view.id, `/${name}`), body);

export const actions = {
  run: { label: "Run", lead: "primary", ask: run },
  approve: { label: "Approve", lead: "go", ask: approve },
  feedback: { label: "Give feedback", ask: feedback },
  resume: { label: "Resume", lead: "primary", ask: (view) => order(view, "resume") },
  stop: { label: "Stop", ask: (view) => order(view, "stop") },
  abandon: { label: "Abandon", ask: abandon },
  undo: { label: "Undo", ask: undo },
};

function run(view) {
  return ask({
    title: `Run ${view.id}`,
    body: [h("p", "An agent does the work and the checks run. Without a review, the change lands as soon as they pass."), reviewChoice(view.project)],
    buttons: [["Run", "primary"]],
    send: ({ review }) => order(view, "run", { review: !!review }),
  });
}

function feedback(view) {
  const landed = view.detail.card.run.status === "landed";
  return ask({
    title: `Feedback on ${view.id}`,
    body: [
      h("p", landed ? "The agent starts a new run on top of what has landed." : "The agent goes on from its work so far, and the checks run again."),
      field("What should change?", h("textarea", { name: "note", rows: 6, required: true, autofocus: true })),
      (landed || !view.detail.run.review) && reviewChoice(view.project),
    ],
    buttons: [["Send to the agent", "primary"]],
    send: ({ note, review }) => order(view, "feedback", { note, review: !!review }),
  });
}

async function approve(view, again = false) {
  view.open("changes");
  await view.diff.settled();
  if (!view.diff.change.token) await view.diff.reload();
  if (document.querySelector("dialog")) return null; // a second click came while the first was waiting
  // The token is taken now, with the files that the question lists. A later change to the page does not replace it.
  const { change: { token, refusal, edited, violations: held }, files } = view.diff;
  if (!token) throw new Error(refusal ?? `${view.id} is no longer waiting for approval.`);
  const repos = [...Map.groupBy(files, (file) => file.repo)];
  const answer = await ask({
    title: `Approve ${view.id}?`,
    body: [
      (again || edited) && h("div.callout", { "data-tone": "held" },
        h("p", "The change was edited after it was shown, and has not been approved. Cancel to read it as it is now.")),
      h("p", "Exactly the change on this page lands, if the checks pass."),
      h("ul.tally", repos.map(([repo, own]) =>
        h("li", h("strong.grow", repo), plural(own.length, "file"), counts(total(own, "added"), total(own, "deleted"))))),
      held.length > 0 && h("div.callout", { "data-tone": "held" }, h("strong", "You also allow what the guards held"), violations(held)),
    ],
    buttons: [["Approve and land", "go"]],
    send: () => order(view, "approve", { token }).catch((error) => (error.changed ? "changed" : Promise.reject(error))),
  });
  if (answer !== "changed") return answer;
  await view.diff.reload();
  return approve(view, true);
}

function abandon(view) {
  return ask({
    title: `Abandon the run of ${view.id}?`,
    body: h("p", view.detail.run.folder
      ? "Nothing more lands, and its worktrees are removed. The work is kept under a git ref, so you can get it back."
      : "The run ends. What it changed stays in your checkout."),
    buttons: [["Abandon", "danger"]],
    send: () => order(view, "abandon"),
  });
}

function undo(view) {
  return ask({
    title: `Undo ${view.id}?`,
    body: h("p", "New commits revert all that it has landed, in every repository or in none. The checks run first, and later work stays."),
    buttons: [["Revert", "danger"]],
    send: () => order(view, "undo"),
  });
}
