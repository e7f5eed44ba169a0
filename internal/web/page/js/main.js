import { watch } from "./api.js";
import { Board } from "./board.js";
import { sync, h } from "./dom.js";
import { addItem } from "./forms.js";
import { icon } from "./icons.js";
import { TaskView } from "./task.js";

const $ = (id) => document.getElementById(id);
const board = new Board($("board"), add);
let project, view;

const feed = watch("board", {
  every: () => 1000,
  fail: (error) => sync($("trouble"), error.message),
  show(answer) {
    project = answer;
    sync($("trouble"));
    sync($("project"), h("strong", project.project), project.repos.slice(0, -1).map((name) => h("span.chip", name)));
    board.show(project);
    document.title = `${board.waiting ? `(${board.waiting}) ` : ""}${project.project} · dojo`;
  },
});

async function add() {
  const added = project && await addItem(project);
  if (!added) return;
  location.hash = `#/${encodeURIComponent(added.id)}`;
  feed.refresh();
}

function route() {
  const id = decodeURIComponent(location.hash.slice(2)), last = view?.id;
  view?.close();
  view = id ? new TaskView($("task"), id, { project: () => project, changed: feed.refresh }) : null;
  $("task").hidden = !view;
  document.body.classList.toggle("reading", !!view);
  board.select(id);
  if (!view && last && document.activeElement !== $("search")) board.focus(last);
}

const shortcuts = {
  "/": () => $("search").focus(),
  n: add,
  j: () => board.step(1),
  k: () => board.step(-1),
  Escape: () => (location.hash = "#/"),
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select") || document.querySelector("dialog[open]");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !shortcuts[event.key]) return;
  event.preventDefault();
  shortcuts[event.key]();
});

$("search").oninput = (event) => {
  board.search(event.target.value);
  if (!$("board").checkVisibility()) location.hash = "#/";
};
$("search").onkeydown = (event) => {
  if (event.isComposing || (event.key !== "ArrowDown" && event.key !== "Enter")) return;
  event.preventDefault();
  board.step(1);
};
$("add").onclick = add;

const root = document.documentElement;
root.dataset.theme = localStorage.dojoTheme ?? "";
$("theme").append(icon("theme"));
$("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.dojoTheme = root.dataset.theme = next === system ? "" : next;
};

addEventListener("hashchange", route);
route();
// Times such as "3 min ago" change with no news from the server.
setInterval(() => {
  board.draw();
  view?.draw();
}, 30_000);
