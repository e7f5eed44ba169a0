import { announce, empty, h, sync } from "./dom.js";
import { ago, badge, capital, dollars, plural, standing } from "./words.js";

// What needs a person comes first.
const columns = [
  { key: "waiting", title: "Waiting", tone: "held", none: "Nothing needs you." },
  { key: "in-progress", title: "In progress", tone: "active", none: "No agent is at work." },
  { key: "open", title: "Open", tone: "plain", none: "Nothing is open." },
  { key: "review", title: "In review", tone: "done", none: "Landed items stay here until they are closed." },
  { key: "closed", title: "Closed", tone: "plain", none: "Nothing is closed yet." },
];
const page = 25;
const ranks = { high: 0, low: 2 };

function columnOf({ status, run }) {
  if (status === "in-progress" && run?.status === "interrupted") return "waiting";
  return columns.some((column) => column.key === status) ? status : "closed";
}

const fold = (text) => text.normalize("NFKC").toLowerCase();

export class Board {
  #root; #add; #cards; #problems; #selected;
  #words = [];
  #limits = {};

  constructor(root, add) {
    this.#root = root;
    this.#add = add;
  }

  get waiting() {
    return this.#cards.filter((card) => card.column === "waiting").length;
  }

  show({ cards, problems }) {
    for (const card of cards) {
      card.column = columnOf(card);
      card.text = fold([card.id, card.title, card.kind, card.status, card.priority, card.owner, card.run && standing(card.run)[0]].join(" "));
    }
    this.#cards = cards;
    this.#problems = problems;
    this.draw();
  }

  search(query) {
    this.#words = fold(query).split(/\s+/).filter(Boolean);
    this.#limits = {};
    this.draw();
    announce(plural(this.#found().length, "item"));
  }

  select(id) {
    this.#selected = id;
    this.draw();
  }

  focus(id) {
    this.#links().find((link) => link.parentNode.dataset.key === id)?.focus();
  }

  // step moves the focus to the next or the previous card.
  step(by) {
    const links = this.#links();
    const from = links.includes(document.activeElement) ? document.activeElement : this.#root.querySelector("[aria-current]");
    links[from ? links.indexOf(from) + by : 0]?.focus();
  }

  #links() {
    return [...this.#root.querySelectorAll("a.card")];
  }

  #found() {
    return (this.#cards ?? []).filter((card) => this.#words.every((word) => card.text.includes(word)));
  }

  draw() {
    if (!this.#cards) return;
    const found = this.#found();
    let content = h("div.columns", columns.map((column) => this.#column(column, found.filter((card) => card.column === column.key))));
    if (!this.#cards.length) {
      content = empty("No items yet", "An item is one piece of work. An agent does it in all of your repositories, and it lands once the checks pass.",
        h("button.primary", { onclick: this.#add }, "Add the first item"));
    } else if (!found.length) {
      content = empty("No item matches", "Search looks at ids, titles, types, priorities, owners and statuses.");
    }
    sync(this.#root, this.#problems.length > 0 && h("details.problems", { "data-key": "problems" },
      h("summary", `${plural(this.#problems.length, "problem")} in the project's files`),
      h("ul", this.#problems.slice(0, 100).map((problem) => h("li", problem)))), content);
  }

  #column({ key, title, tone, none }, cards) {
    const limit = this.#limits[key] ?? page;
    if (key === "open") cards.sort((a, b) => (ranks[a.priority] ?? 1) - (ranks[b.priority] ?? 1));
    const more = () => {
      this.#limits[key] = limit + 4 * page;
      this.draw();
      this.focus(cards[limit].id);
    };
    return h("section.column", { "data-key": key, "aria-label": title },
      h("h2", { "data-tone": tone }, title, h("span.count", cards.length.toLocaleString("en"))),
      cards.length ? h("ul", cards.slice(0, limit).map((card) => this.#card(card))) : h("p.none", this.#words.length ? "No match." : none),
      cards.length > limit && h("button.quiet.more", { onclick: more }, `Show more (${(cards.length - limit).toLocaleString("en")} left)`));
  }

  #card({ id, title, kind, status, priority, column, run }) {
    const closed = column === "closed";
    const label = run && (!closed || !priority) ? standing(run) : closed && [capital(status), "plain"];
    return h("li", { "data-key": id },
      h("a.card", { href: `#/${encodeURIComponent(id)}`, "aria-current": id === this.#selected && "page" },
        h("span.top", h("span.id", id), kind !== "todo" && h("span", capital(kind)), priority === "high" && !closed && h("span.high", "High")),
        h("span.title", title),
        label && h("span.foot", badge(...label), run?.cost > 0 && h("span", dollars(run.cost)), run && ago(run.started_at))));
  }
}
