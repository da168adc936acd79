// The fields of one job's reset. They start from its text, and only an edit is sent.

import { h } from "../core/dom.js";
import { field } from "../parts/dialog.js";
import { typeField } from "./add.js";

/** A text area becomes slow beyond this. */
const longestEditable = 200_000;

/**
 * @param {Job} job with all its metadata, of which a list has only the start
 * @returns {import("./change.js").Form}
 */
export function resetForm(job) {
  const [type, metadata] = [job.type ?? "", job.metadata ?? ""];
  // A browser's fields drop line ends, or make them all LF.
  const [shownType, shown] = [type.replace(/[\r\n]/g, ""), metadata.replace(/\r\n?/g, "\n")];
  /** @param {string} text */
  const withLineEnds = (text) => (metadata.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  // The API sends U+FFFD for bytes that are no text.
  const isEditable = metadata.length <= longestEditable && withLineEnds(shown) === metadata && !/[\0\uFFFD]/.test(metadata);
  return {
    fields: [
      typeField("Type", "None", shownType),
      isEditable
        ? field("Metadata", "textarea", { name: "metadata", rows: 7, value: shown, placeholder: "None" })
        : h("p.faint", "The metadata stays as it is, since a browser could not edit it exactly. ", h("code", "jobgate jobs reset"), " can replace it."),
    ],
    read: ({ field }) => ({
      type: edited("type", field("type")?.trim(), shownType.trim()),
      metadata: isEditable ? withLineEnds(edited("metadata", field("metadata"), shown)) : "",
    }),
  };
}

/**
 * Returns "" for a text that is unchanged, which the API takes to mean just that.
 * @param {string} name
 * @param {string | null | undefined} text
 * @param {string} before
 */
function edited(name, text, before) {
  if (!text && before) throw new Error(`A reset cannot make the ${name} empty.`);
  return text && text !== before ? text : "";
}
