// A tab's end of the event stream.

const address = new URL("stream.js", import.meta.url).href;
const stream = new BroadcastChannel(address);

if ("SharedWorker" in window) {
  // The page's only Trusted Types policy, which allows this one address.
  const rules = { createScriptURL: (/** @type {string} */ _) => address };
  const policy = window.trustedTypes?.createPolicy("stream", rules) ?? rules;
  new SharedWorker(policy.createScriptURL(address), { type: "module" });
} else {
  // Some phones' browsers have no shared workers. There, pages read again at a steady pace.
  setInterval(() => stream.dispatchEvent(new MessageEvent("message", { data: { jobs: new Map(), missed: true } })), 2000);
}

/**
 * @param {(changes: Changes) => void} listener
 * @param {AbortSignal} [signal]
 */
export function onChanges(listener, signal) {
  stream.addEventListener("message", (message) => listener(message.data), { signal });
}

/**
 * Moves a job's progress on without a call. A change can be older than the
 * record, so it never moves it back, and a new status is left to the next read.
 * @param {Job} job
 * @param {Changes} changes
 */
export function advance(job, changes) {
  const change = changes.jobs.get(job.id);
  if (change?.status === job.status) job.percent = Math.max(job.percent, change.percent);
}
