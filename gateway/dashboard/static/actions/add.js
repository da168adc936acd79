import { addJob, getQueues } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { go, jobLink } from "../core/route.js";
import { ask, field } from "../parts/dialog.js";
import { button, shortId } from "../parts/pieces.js";

export const firstJobButton = () =>
  button({ action: "add-first", label: "Add the first job", icon: "add", look: "primary", run: askToAdd });

export function askToAdd() {
  ask({
    title: "Add a job",
    body: [
      h(
        "div.pair",
        typeField("Type", "None"),
        field("User token", "input", { name: "user_token", placeholder: "None" }),
      ),
      field("Metadata", "textarea", { name: "metadata", rows: 7, placeholder: "The job's program reads this on its standard input" }),
      field("Id", "input", { name: "id", placeholder: "A new GUID" }),
    ],
    confirm: "Add job",
    async act({ field, isCancelled }) {
      const id = await addJob({
        id: field("id")?.trim() || null,
        type: field("type")?.trim() || null,
        user_token: field("user_token"),
        metadata: field("metadata"),
      });
      if (!isCancelled()) go(jobLink(id));
      return `Added job ${shortId(id)}.`;
    },
  });
}

/**
 * A field for a job type, which suggests the known ones as soon as it has the focus.
 * @param {string} label
 * @param {string} placeholder
 * @param {string} [value]
 */
export const typeField = (label, placeholder, value = "") => [
  field(label, "input", { name: "type", placeholder, value, list: "known-types", onfocus: suggestTypes }),
  h("datalist", { id: "known-types" }),
];

/** @param {{target: HTMLInputElement}} event */
async function suggestTypes({ target: { list } }) {
  const queues = await getQueues().catch(() => []); // the field works without them
  if (list) render(list, queues.map(({ type }) => type && h("option", { value: type })));
}
