import { taskPath, watch } from "./api.js";
import { actions } from "./actions.js";
import { DiffView } from "./diff.js";
import { announce, empty, h, sync } from "./dom.js";
import { icon } from "./icons.js";
import { LogView } from "./logs.js";
import { checks, conversation, description } from "./panels.js";
import { overview } from "./overview.js";
import { ago, badge, capital, facts, standing, usage } from "./words.js";

// TaskView shows one task and keeps it up to date until it is closed.
export class TaskView {
  #host; #feed; #chosen; #label; #problem; #closed;
  #head = h("header.head");
  #overview = h("div.overview");
  #tabs = h("div.tabs", { role: "tablist", "aria-label": "Parts of the task", onkeydown: (event) => this.#arrow(event) });
  #other = h("div");
  #logs; #panel;

  constructor(root, id, host) {
    this.id = id;
    this.#host = host;
    this.diff = new DiffView(id, () => this.draw());
    this.#logs = new LogView(id);
    this.#panel = h("div.panel", { id: "panel", role: "tabpanel", tabindex: 0 }, this.diff.root, this.#logs.root, this.#other);
    root.replaceChildren(this.#head, this.#overview, this.#tabs, this.#panel);
    root.scrollTop = 0;
    this.#feed = watch(taskPath(id), {
      every: () => (this.working ? 300 : 1000),
      show: (detail) => this.#show(detail),
      fail: (error) => this.detail || sync(this.#head, empty(`Cannot show ${id}`, error.message, h("a", { href: "#/" }, "Back to the board"))),
    });
  }

  get project() {
    return this.#host.project();
  }

  get working() {
    return this.detail?.operation?.working || this.detail?.card.run?.status === "running";
  }

  close() {
    this.#feed.stop();
    this.#logs.close();
    this.diff.close();
    this.#closed = true;
  }

  open(tab) {
    this.#chosen = tab;
    this.draw();
  }

  #show(detail) {
    const first = !this.detail;
    this.detail = detail;
    if (detail.run) this.diff.follow(detail.run.revision + (detail.operation?.working ? " working" : ""));
    this.draw();
    const label = this.#standing()[0];
    if (first) this.#head.querySelector("h2").focus();
    else if (label !== this.#label) {
      announce(`${this.id}: ${label}`);
      this.#host.changed();
    }
    this.#label = label;
  }

  #standing() {
    const { card } = this.detail;
    const closed = this.detail.item && ["done", "decided", "rejected", "deferred"].includes(card.status);
    return card.run && !closed ? standing(card.run) : [capital(card.status), "plain"];
  }

  async #act(name) {
    this.#problem = null;
    try {
      if (!await actions[name].ask(this)) return;
      this.#chosen = null;
    } catch (error) {
      this.#problem = error.message;
    }
    await this.#feed.refresh();
    this.draw();
    if (document.activeElement === document.body) this.#head.querySelector("h2").focus();
  }

  draw() {
    if (!this.detail || this.#closed) return;
    const { card, run } = this.detail;
    sync(this.#head,
      h("p.kicker", h("span.id", card.id), badge(...this.#standing())),
      h("a.button.quiet.square.shut", { href: "#/", "aria-label": "Back to the board", title: "Back to the board (Esc)" }, icon("close")),
      h("h2", { id: "title", tabindex: -1 }, card.title),
      facts(capital(card.kind), card.priority && `${capital(card.priority)} priority`, card.owner,
        run && [run.agent, ago(card.run.started_at), ...usage(run.usage)]),
      h("div.actions", this.detail.actions.map((name, i) => h(`button.${(i === 0 && actions[name].lead) || "plain"}`,
        { "data-key": name, onclick: () => this.#act(name) }, actions[name].label))));
    sync(this.#overview, overview(this.detail, this.#problem));
    this.#drawTabs();
  }

  #drawTabs() {
    const { run } = this.detail, about = ["item", this.detail.item ? "Item" : "Task"];
    const tabs = !run ? [about] : [
      ["changes", "Changes", this.diff.files.length], ["checks", "Checks", run.verdicts?.length],
      ["agent", "Agent", run.turns?.length], ["logs", "Logs"], about,
    ];
    const current = run ? this.#chosen ?? this.#likeliest() : "item";
    sync(this.#tabs, tabs.map(([key, label, count]) => h("button", {
      "data-key": key, id: `tab-${key}`, role: "tab", "aria-selected": String(key === current), "aria-controls": "panel",
      tabindex: key === current ? 0 : -1, onclick: () => this.open(key),
    }, label, count > 0 && h("span.count", count.toLocaleString("en")))));
    this.#panel.setAttribute("aria-labelledby", `tab-${current}`);
    this.diff.root.hidden = current !== "changes";
    this.#logs.show(current === "logs" && run.logs, this.working);
    const openLog = (name) => {
      this.#logs.pick(name);
      this.open("logs");
    };
    sync(this.#other, { checks, agent: conversation, item: description }[current]?.(this.detail, openLog));
  }

  #likeliest() {
    const { status, stage, cause } = this.detail.card.run;
    if (status === "waiting" && cause === "check") return "checks";
    return this.working || (status === "waiting" && (stage === "prepare" || stage === "executor")) ? "logs" : "changes";
  }

  #arrow(event) {
    const tabs = [...this.#tabs.children], at = tabs.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    tabs.at(to).click();
    tabs.at(to).focus();
  }
}
