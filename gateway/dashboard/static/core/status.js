// What the dashboard calls the API's statuses and outcomes. The API itself words the states of workers.

/** @typedef {{label: string, tone: Tone}} State */

/** @type {Record<Job["status"], State>} */
const statuses = {
  New: { label: "Waiting", tone: "calm" },
  Queried: { label: "Starting", tone: "busy" },
  Started: { label: "Running", tone: "busy" },
  Completed: { label: "Completed", tone: "good" },
  Failed: { label: "Failed", tone: "bad" },
  Aborted: { label: "Aborted", tone: "warn" },
  NotFound: { label: "Deleted", tone: "calm" },
};

/** @type {Record<Outcome, State>} */
const outcomes = {
  completed: statuses.Completed,
  failed: statuses.Failed,
  aborted: statuses.Aborted,
  lost: { label: "Worker lost", tone: "bad" },
  passed_on: { label: "Passed on", tone: "calm" },
  returned: { label: "Returned", tone: "calm" },
  reset: { label: "Reset", tone: "calm" },
};

/** The status filter for the jobs that a worker has claimed. */
export const running = "Queried,Started";

/** @param {Pick<Job, "status">} job */
export const isRunning = ({ status }) => status === "Queried" || status === "Started";

/** @param {Pick<Job, "status">} job */
export const hasEnded = (job) => job.status !== "New" && !isRunning(job);

/** @type {(job: Pick<Job, "status"> & Partial<Job>) => State} */
export const jobState = (job) =>
  job.must_abort && isRunning(job) ? { label: "Aborting", tone: "warn" } : statuses[job.status];

/** @type {(run: Run) => State} */
export const runState = (run) => (run.outcome ? outcomes[run.outcome] : statuses.Started);
