import { Problem } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { announceAction } from "../core/visit.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Work what a confirmed dialog gives to its act
 * @property {(name: string) => string | null} field what was typed, or null for nothing
 * @property {(progress: string) => void} report for work in steps, which Cancel then waits for
 * @property {() => boolean} isCancelled
 */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} body
 * @property {string} [confirm] the button's label; without one, the dialog only informs
 * @property {boolean} [danger]
 * @property {(work: Work) => Promise<Child>} [act] returns what to tell the user
 */

export const openDialog = () => /** @type {HTMLDialogElement | null} */ (document.querySelector("dialog[open]"));

export const closeDialog = () => openDialog()?.close();

/**
 * Shows a modal dialog. If its act fails, it stays open with the cause and all that was typed.
 * @param {Question} question
 */
export function ask({ title, body, confirm, danger, act }) {
  if (openDialog()) return;
  const dialog = document.body.appendChild(document.createElement("dialog"));
  let [busy, stopping, progress, failure] = [false, false, "", ""];

  const draw = () => render(dialog, h(
    "form",
    { onsubmit: submit, onkeydown: submitFromAnyField },
    h("h2", { id: "dialog-title" }, title),
    body,
    failure && h("p.notice", { role: "alert", "data-tone": "bad" }, failure),
    h(
      "footer",
      h("span.faint", { role: "status" }, stopping ? "Stopping…" : progress),
      h("button.button.plain", { type: "button", "data-action": "cancel", onclick: cancel }, confirm ? "Cancel" : "Close"),
      confirm && h(`button.button.${danger ? "danger" : "primary"}`, { "data-action": "confirm", "aria-disabled": busy }, confirm),
    ),
  ));

  /**
   * The dialog stays until the step under way has ended, unless it is cancelled twice.
   * @param {Event} event
   */
  function cancel(event) {
    if (!busy || !progress || stopping) return dialog.close();
    event.preventDefault();
    stopping = true;
    draw();
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (busy || !act) return;
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
    [busy, failure] = [true, ""];
    draw();
    try {
      const outcome = await act({
        field: (name) => String(fields.get(name) ?? "") || null,
        report: (text) => ((progress = text), draw()),
        isCancelled: () => stopping || !dialog.open,
      });
      dialog.close();
      toast(outcome);
    } catch (error) {
      [busy, stopping, failure] = [false, false, explain(error)];
      if (dialog.open) draw();
      else toast(failure, "bad");
    }
    announceAction();
  }

  dialog.setAttribute("aria-labelledby", "dialog-title");
  dialog.addEventListener("cancel", cancel);
  dialog.onclose = () => dialog.remove();
  draw();
  dialog.showModal();
}

/** @param {KeyboardEvent} event */
function submitFromAnyField(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    /** @type {HTMLFormElement} */ (event.currentTarget).requestSubmit();
  }
}

/**
 * Says how an action went that needs no dialog.
 * @param {Promise<Child>} outcome
 */
export const tell = (outcome) =>
  outcome.then((news) => toast(news), (error) => toast(explain(error), "bad")).finally(announceAction);

/** @param {unknown} error */
function explain(error) {
  const { message } = /** @type {Error} */ (error);
  if (error instanceof Problem && error.isOutage) return `It is unknown whether this took effect. ${message}`;
  return message;
}

/**
 * @param {string} label
 * @param {"input" | "textarea"} tag
 * @param {import("../core/dom.js").Props} props
 */
export const field = (label, tag, props) =>
  h("label.field", h("span", label), h(tag, { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...props }));
