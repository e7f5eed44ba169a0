import { post } from "./api.js";
import { h, sync } from "./dom.js";
import { capital } from "./words.js";

// ask shows a form until send succeeds or the person gives up, and resolves to send's result or to null. send gets the
// form's values and the pressed button's. A button is [label, class, value], and Enter means the first.
export function ask({ title, body, buttons, send }) {
  const problem = h("p.problem", { role: "alert" });
  const weighty = ["go", "danger"].includes(buttons[0][1]); // a stray Enter must not approve or revert
  const fields = h("fieldset", h("h2", { id: "question" }, title), body, problem,
    h("footer", buttons.map(([label, look, value]) => h(`button.${look}`, { value }, label)),
      h("button.quiet", { type: "button", autofocus: weighty, onclick: () => dialog.close() }, "Cancel")));
  const form = h("form", fields);
  const dialog = h("dialog", { "aria-labelledby": "question" }, form);
  let result = null;
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(form.querySelector("footer button"));
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(form)), focused = document.activeElement;
    fields.disabled = true;
    try {
      result = await send(values, event.submitter.value);
      dialog.close();
    } catch (error) {
      sync(problem, error.message);
      fields.disabled = false;
      focused.focus();
    }
  };
  // Closing the form would not take back what has been sent.
  dialog.oncancel = (event) => {
    if (fields.disabled) event.preventDefault();
  };
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => {
    dialog.remove();
    resolve(result);
  }));
}

export const field = (label, control, hint) => h("label.field", h("span", label, hint && h("span.aside", hint)), control);

export const reviewChoice = ({ in_place }) => h("label.choice", h("input", { type: "checkbox", name: "review", checked: true }),
  h("span", "Stop for my review after the checks", in_place && h("span.aside", "This project's runs change your own checkout as they go.")));

const select = (name, options, chosen) =>
  h("select", { name }, options.map((value) => h("option", { value, selected: value === chosen }, capital(value))));

export function addItem(project) {
  const example = project.repos.length > 1 ? `${project.repos[0]}:src/auth` : "docs/guide.md";
  return ask({
    title: "New item",
    body: [
      field("Title", h("input", { name: "title", required: true, autofocus: true, autocomplete: "off" })),
      field("Description", h("textarea", { name: "body", rows: 6, placeholder: "What should change, and how will you know that it is done?" }), "Markdown"),
      h("div.pair",
        field("Type", select("type", ["todo", "issue", "change-request", "question", "risk"])),
        field("Priority", select("priority", ["high", "medium", "low"], "medium"))),
      field("Targets", h("textarea", { name: "targets", rows: 2, placeholder: example, spellcheck: "false" }), "optional, one on each line"),
      reviewChoice(project),
    ],
    buttons: [["Add", "plain", "add"], ["Add and run", "primary", "run"]],
    send: (values, button) => post("items", {
      ...values, run: button === "run", review: !!values.review,
      targets: values.targets.split("\n").map((line) => line.trim()).filter(Boolean),
    }),
  });
}
