// The controls above the list of jobs. Each one only changes the address.

import { h } from "../core/dom.js";
import { statusChoices } from "../core/filter.js";
import { count, fold } from "../core/format.js";
import { go, goFromField } from "../core/route.js";
import { field } from "../parts/dialog.js";

/** @typedef {import("../core/filter.js").Filter} Filter */

/**
 * @param {Filter} filter
 * @param {Queue[] | undefined} queues
 */
export const statusTabs = (filter, queues) =>
  h("nav.tabs", { "aria-label": "Status" }, statusChoices.map(({ label, value }) => {
    const choice = filter.with("status", value);
    const jobs = choice.count(queues);
    return h(
      "a",
      { href: choice.link(), "data-tab": label, "aria-current": value === filter.get("status") && "true" },
      label,
      jobs !== null && h("span.count", count(jobs)),
    );
  }));

/**
 * @param {Filter} filter
 * @param {Queue[]} queues
 * @param {Daemon[]} daemons
 */
export function filterFields(filter, queues, daemons) {
  /**
   * @param {import("../core/filter.js").Field} name
   * @param {string} label
   */
  const input = (name, label, props = {}) => field(label, "input", {
    name, value: filter.get(name) ?? "", placeholder: filter.get(name) === "" ? "The empty one" : "Any", ...props,
    onchange: (/** @type {{target: HTMLInputElement}} */ { target }) => goFromField(filter.with(name, target.value || null).link()),
  });
  const machines = [...new Set(daemons.map(({ name }) => name))];
  return h(
    "div.filters",
    { role: "group", "aria-label": "Filter" },
    typeChoice(filter, queues),
    input("user_token", "User token"),
    input("worker", "Worker", { list: "machines" }),
    h("datalist", { id: "machines" }, machines.map((name) => h("option", { key: name, value: name }))),
    input("day", "Added on", { type: "date", max: "9999-12-31" }),
    !filter.isEmpty && h("a", { href: "#/jobs", "data-action": "clear" }, "Clear the filter"),
  );
}

/**
 * @param {Filter} filter
 * @param {Queue[]} queues
 */
function typeChoice(filter, queues) {
  const chosen = filter.get("type");
  const types = new Map(queues.map(({ type }) => [fold(type), type]));
  if (chosen !== null) types.set(fold(chosen), chosen);
  // A leading = tells the untyped jobs from any type.
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => go(filter.with("type", target.value ? target.value.slice(1) : null).link());
  return h("label.field", h("span", "Type"), h(
    "select",
    { name: "type", value: chosen === null ? "" : `=${chosen}`, onchange },
    h("option", { value: "" }, "Any"),
    [...types].map(([key, type]) => h("option", { key, value: `=${type}` }, key ? type : "Untyped")),
  ));
}
