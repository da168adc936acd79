// What a job's row and its page both say about it.

import { h } from "../core/dom.js";
import { clip, count, lasted, moment } from "../core/format.js";
import { isRunning } from "../core/status.js";
import { plainText } from "../core/terminal.js";
import { bar, quoted } from "./pieces.js";

/**
 * Whether a job waits until somebody acts.
 * @param {Job} job
 */
const isStuck = ({ waiting }) =>
  !!waiting && (waiting.tone ? waiting.tone !== "busy" : ["no_worker", "queue_paused", "grouped"].includes(waiting.reason));

const longestText = 8000;

/** @param {Job} job */
export const progress = (job) => h("span.progress", bar("progressbar", "Progress", job.percent), h("span", `${job.percent}%`));

/** @param {Pick<Run, "error" | "error_id"> | Job} failed */
export const failure = ({ error, error_id = 0 }) => `Error ${error_id}${error ? `: ${plainText(clip(error, longestText))}` : ""}`;

/**
 * The short form of a wait that ends by itself.
 * @param {Job} job
 */
function placeInLine(job) {
  const { status, waiting } = job;
  if (status !== "New" || !waiting?.place || isStuck(job)) return null;
  return `Place ${count(waiting.place)} in the queue${waiting.label ? ` · ${waiting.label}` : ""}`;
}

/**
 * Why a job waits, what it is doing, or how it ended.
 * @param {Job} job
 * @returns {{text: string, tone: Tone}}
 */
export function outlook(job) {
  switch (job.status) {
    case "New": {
      const { message = "", until } = job.waiting ?? {};
      const text = until ? message.replace(/\d{4}-\S+Z/, moment(until)) : message; // in the visitor's zone
      return { text, tone: isStuck(job) ? "warn" : "calm" };
    }
    case "Completed":
      return { text: job.started_at && job.completed_at ? `Took ${lasted(job.started_at, job.completed_at)}` : "", tone: "calm" };
    case "Failed":
      return { text: failure(job), tone: "bad" };
    case "Aborted":
      return { text: clip(job.abort_reason || "No reason given", longestText), tone: "calm" };
    default:
      return { text: clip(job.note ?? "", longestText), tone: "calm" };
  }
}

/** @param {Job} job */
export function rowDetail(job) {
  const { text, tone } = outlook(job);
  return h(
    "div",
    isRunning(job) && progress(job),
    h("span.outlook", { "data-tone": tone, title: clip(text) }, placeInLine(job) ?? quoted(text)),
  );
}
