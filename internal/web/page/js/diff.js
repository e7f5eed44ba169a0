import { post, taskPath } from "./api.js";
import { empty, exact, h, sync } from "./dom.js";
import { icon } from "./icons.js";
import { drawPatch } from "./patch.js";
import { badge, plural, qualified } from "./words.js";

const page = 40;

export const counts = (added, deleted) =>
  h("span.counts", h("span.added", `+${added.toLocaleString("en")}`), h("span.deleted", `−${deleted.toLocaleString("en")}`));

export const total = (files, key) => files.reduce((sum, file) => sum + file[key], 0);

// DiffView shows a run's change. Files are added as the reader nears the end, and lines as their file comes into
// view, so the size of the change does not matter.
export class DiffView {
  // change is what is on the page, with the token that approves it.
  change = null;
  files = [];
  #id; #drawn; #revision; #loading; #folded = false;
  #queue = [];
  #waiting = new WeakMap();
  #summary = h("p.grow");
  #filter = h("input", { type: "search", placeholder: "Filter files", "aria-label": "Filter files", oninput: () => this.#restart() });
  #fold = h("button.quiet", { onclick: () => this.#foldAll() }, "Collapse all");
  #tools = h("div.tools", { hidden: true }, this.#summary, this.#filter, this.#fold);
  #message = h("div");
  #list = h("div.stack");
  #more = h("button.quiet.more", { hidden: true, onclick: () => this.#extend() });
  root = h("div.stack", { hidden: true }, this.#tools, this.#message, this.#list, this.#more);
  #observer = new IntersectionObserver((entries) => this.#seen(entries), { root: document.getElementById("task"), rootMargin: "800px" });

  constructor(id, drawn) {
    this.#id = id;
    this.#drawn = drawn;
  }

  close() {
    this.#observer.disconnect();
  }

  follow(revision) {
    if (revision === this.#revision) return;
    this.#revision = revision;
    this.reload();
  }

  // settled resolves once no newer change is on its way.
  async settled() {
    for (let last; last !== this.#loading;) await (last = this.#loading);
  }

  reload() {
    const mine = post(taskPath(this.#id, "/change")).then(
      (change) => mine === this.#loading && this.#show(change),
      (error) => mine === this.#loading && this.#show({ spans: [], violations: [], refusal: error.message }));
    return (this.#loading = mine);
  }

  #show(change) {
    const same = JSON.stringify([change.spans, change.violations]) === JSON.stringify([this.change?.spans, this.change?.violations]);
    const edited = this.change?.token && change.token && this.change.token !== change.token;
    this.change = { ...change, edited: edited || (same && this.change.edited) };
    if (!same) {
      const held = new Set(change.violations.map(({ repo, subject }) => qualified(repo, subject)));
      this.files = change.spans.flatMap(({ files = [], ...span }) =>
        files.map((file) => ({ ...file, span, held: held.has(qualified(file.repo, file.name ?? file.path)) }))).sort((a, b) => b.held - a.held);
      const repos = new Set(this.files.map((file) => file.repo)).size;
      sync(this.#summary, `${plural(this.files.length, "file")} in ${plural(repos, "repository", "repositories")} `,
        counts(total(this.files, "added"), total(this.files, "deleted")));
      this.#tools.hidden = !this.files.length;
      this.#filter.value = "";
      this.#restart();
    }
    this.#explain();
    this.#drawn();
  }

  #explain() {
    const { refusal, edited } = this.change;
    const notice = refusal ?? (edited && "The change was edited after it was first shown. This is how it is now.");
    sync(this.#message,
      notice && h("div.callout", { "data-tone": "held", role: "alert" }, h("p", notice)),
      !this.#list.firstChild && !refusal &&
        (this.files.length ? empty("No file matches") : empty("No changes", "An agent's work shows here as soon as its turn ends.")));
    this.#message.hidden = !this.#message.firstChild;
  }

  #restart() {
    const wanted = this.#filter.value.trim().toLowerCase();
    this.#queue = this.files.filter((file) => `${file.repo}:${file.path}`.toLowerCase().includes(wanted));
    this.#observer.disconnect();
    this.#list.replaceChildren();
    this.#extend();
    this.#explain();
  }

  #extend() {
    this.#list.append(...this.#queue.splice(0, page).map((file) => this.#file(file)));
    this.#more.hidden = !this.#queue.length;
    this.#more.textContent = `Show more (${plural(this.#queue.length, "file")} left)`;
    // Observing anew reports the button again if it is still in view.
    this.#observer.unobserve(this.#more);
    this.#observer.observe(this.#more);
  }

  #foldAll() {
    this.#folded = !this.#folded;
    this.#fold.textContent = this.#folded ? "Expand all" : "Collapse all";
    this.#restart();
  }

  #file(file) {
    const body = h("div.patch");
    body.style.setProperty("--lines", Math.min(file.added + file.deleted + 4, 400));
    this.#waiting.set(body, file);
    const box = h("details.box.file", { open: !this.#folded, ontoggle: () => box.open && this.#waiting.has(body) && this.#observer.observe(body) },
      h("summary", icon("fold"), h("span.chip", file.repo),
        h("code.grow", file.old_path && [exact(file.old_path), " → "], exact(file.path)),
        file.held && badge("Held", "held"), file.binary ? h("span.aside", "binary") : counts(file.added, file.deleted)),
      body);
    return box;
  }

  #seen(entries) {
    const visible = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    if (visible.includes(this.#more)) this.#extend();
    const bodies = visible.filter((target) => this.#waiting.has(target));
    if (bodies.length) this.#load(bodies.map((body) => [body, this.#waiting.get(body)]), false);
  }

  async #load(wanted, whole) {
    for (const [body] of wanted) {
      this.#observer.unobserve(body);
      this.#waiting.delete(body);
    }
    try {
      const patches = await post("patches", wanted.map(([, { span, key }]) => ({ ...span, key, whole })));
      wanted.forEach(([body], i) => drawPatch(body, patches[i], !whole && (() => this.#load([wanted[i]], true))));
    } catch (error) {
      for (const one of wanted) {
        sync(one[0], h("p.pad", error.message, " ", h("button.link", { onclick: () => this.#load([one], whole) }, "Try again")));
      }
    }
  }
}
