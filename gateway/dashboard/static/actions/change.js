// Abort, reset and delete, for one job and for all that match a filter.

import { changeJob, changeJobs, deleteJob, findJob, searchJobs } from "../core/api.js";
import { h } from "../core/dom.js";
import { plural } from "../core/format.js";
import { currentRoute, go } from "../core/route.js";
import { hasEnded, isRunning } from "../core/status.js";
import { ask, field } from "../parts/dialog.js";
import { button, facts, shortId, typeName, valueOrEmpty } from "../parts/pieces.js";
import { toast } from "../parts/toast.js";
import { typeField } from "./add.js";
import { resetForm } from "./reset-form.js";

/** @typedef {"abort" | "reset" | "delete"} Verb */

/**
 * @typedef {object} Form a dialog's fields, which are all in sight
 * @property {Child} fields
 * @property {(work: import("../parts/dialog.js").Work) => object} read gives the body of the call
 */

/**
 * @typedef {object} Selection the jobs of a list, on all its pages
 * @property {import("../core/filter.js").Filter} filter
 * @property {import("../parts/job-list.js").JobList} list
 * @property {number | null} matching
 */

/** Cancel takes effect between two calls, so each changes only this many jobs. */
const jobsPerCall = 100;

/** @type {Record<Verb, {label: string, done: string, warning: string} & Form>} */
const verbs = {
  abort: {
    label: "Abort",
    done: "Aborted",
    warning: "A waiting job will not run, and a running one is stopped. Only a reset makes it run again.",
    fields: field("Reason", "input", { name: "reason", placeholder: "Optional" }),
    read: ({ field }) => ({ reason: field("reason") }),
  },
  reset: {
    label: "Reset",
    done: "Reset",
    warning: "A job that is reset runs again from the start. Its outcome is cleared, and a run in progress is stopped.",
    // One text would replace the metadata of every job, so only a single reset offers that.
    fields: typeField("New type", "Unchanged"),
    read: ({ field }) => ({ type: field("type")?.trim() }),
  },
  delete: {
    label: "Delete",
    done: "Deleted",
    warning: "Metadata, runs and messages are removed for good, and a run in progress is stopped.",
    fields: null,
    read: () => ({}),
  },
};

const verbNames = /** @type {Verb[]} */ (Object.keys(verbs));

/**
 * @param {Job} job
 * @param {"plain" | "bare"} look
 */
export const jobButtons = (job, look) =>
  verbNames.map((verb) => button({
    action: verb, icon: verb, look,
    label: look === "bare" ? `${verbs[verb].label} job ${shortId(job.id)}` : verbs[verb].label,
    disabled: job.status === "NotFound" || (verb === "abort" && hasEnded(job)),
    run: () => (verb === "reset" ? askToReset(job) : askToChange(job, verb, verbs[verb])),
  }));

/** @param {Job} job */
const askToReset = ({ id }) =>
  findJob(id).then(
    (job) => (job ? askToChange(job, "reset", resetForm(job)) : toast("The job has been deleted.", "bad")),
    (error) => toast(error.message, "bad"),
  );

/**
 * @param {Job} job
 * @param {Verb} verb
 * @param {Form} form
 */
function askToChange(job, verb, { fields, read }) {
  const { label, done, warning } = verbs[verb];
  ask({
    title: `${label} this job?`,
    body: [facts([["Job", h("code", valueOrEmpty(job.id))], ["Type", typeName(job.type)]]), h("p", warning), fields],
    confirm: `${label} job`,
    danger: verb !== "reset",
    async act(work) {
      if (verb === "delete") {
        await deleteJob(job.id);
        if (currentRoute().id && !work.isCancelled()) go("#/jobs");
      } else if (!(await changeJob(job.id, verb, read(work))).changed) {
        throw new Error("The job has ended already, so nothing was changed.");
      }
      if (verb === "abort" && isRunning(job)) return `Told job ${shortId(job.id)} to stop.`;
      return `${done} job ${shortId(job.id)}.`;
    },
  });
}

/**
 * @param {Selection} selection
 * @param {boolean} disabled
 */
export const bulkButtons = (selection, disabled) =>
  verbNames.map((verb) => button({
    action: `${verb}-all`, icon: verb, label: `${verbs[verb].label} all`, disabled,
    run: () => askToChangeAll(selection, verb),
  }));

/**
 * @param {Selection} selection
 * @param {Verb} verb
 */
function askToChangeAll({ filter, list, matching }, verb) {
  const { label, done, warning, fields, read } = verbs[verb];
  const query = filter.query();
  query.set("limit", String(jobsPerCall));
  if (filter.isEmpty) query.set("all", "true");
  // The cursor and the total outlast a failed call, so that confirming again goes on where it stopped.
  let total = 0;
  ask({
    title: filter.isEmpty ? `${label} every job?` : `${label} all matching jobs?`,
    body: [
      facts([
        ...filter.describe().map(([name, value]) => /** @type {[Child, Child]} */ ([name, valueOrEmpty(value)])),
        ["Applies to", matching === null ? "Every match, on all pages" : `${plural(matching, "job")} at present, on all pages`],
      ]),
      h("p", warning),
      fields,
      filter.isEmpty && h("label.check", h("input", { type: "checkbox", name: "every", required: true }), "No filter is set, and I mean every job"),
    ],
    confirm: `${label} all`,
    danger: true,
    async act(work) {
      work.report("Working…");
      // The list stands still behind the dialog. Jobs that have come to match since are spared.
      if (!query.has("as_of")) query.set("as_of", String((list.page ?? (await searchJobs(filter.query()))).as_of));
      while (!work.isCancelled()) {
        const { changed, next } = await changeJobs(query, verb, read(work));
        total += changed;
        if (!next) return `${done} ${plural(total, "job")}.`;
        query.set("cursor", next);
        work.report(`${plural(total, "job")} so far…`);
      }
      return `${done} ${plural(total, "job")}, and stopped there.`;
    },
  });
}
