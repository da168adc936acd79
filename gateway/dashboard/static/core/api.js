// The JSON API. Its addresses are relative, so that a proxy may add a prefix.

import { connection } from "./connection.js";

/** Outlasts a bulk call, and keeps a frozen gateway from holding a connection for good. */
const timeoutMs = 20_000;

export class Problem extends Error {
  /**
   * @param {string} code one of the API's, or "unreachable"
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  get isOutage() {
    return this.code === "unreachable" || this.code === "unavailable";
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<string>}
 */
async function send(method, path, body) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  const { status, text } = await fetch(`api/v1/${path}`, {
    method,
    headers: body ? { "Content-Type": "application/json" } : {},
    body: JSON.stringify(body),
    signal: timeout.signal,
  })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => ({ status: 0, text: "" }));
  clearTimeout(timer);
  if (status === 401) location.replace("login");
  const problem = status >= 200 && status < 300 ? null : readProblem(status, text);
  connection.report(!problem?.isOutage ? null : problem.code === "unavailable" ? "store" : "gateway");
  if (problem) throw problem;
  return text;
}

/**
 * @param {number} status zero if there was no answer
 * @param {string} text
 */
function readProblem(status, text) {
  try {
    const { code, message } = JSON.parse(text);
    if (code && message) return new Problem(code, message);
  } catch {
    // The answer is not the API's own, but a proxy's.
  }
  if (status === 0 || status >= 502) return new Problem("unreachable", "The gateway did not answer.");
  return new Problem("refused", `The request was refused with HTTP status ${status}.`);
}

/** @param {string} path */
const get = async (path) => JSON.parse(await send("GET", path));

/**
 * @param {string} path
 * @param {object} body
 */
const post = async (path, body = {}) => JSON.parse(await send("POST", path, body));

/** @param {string} path */
const find = (path) => get(path).catch((problem) => (problem.code === "not_found" ? null : Promise.reject(problem)));

/** @param {string} name */
function segment(name) {
  if (name === "." || name === "..") {
    throw new Problem("bad_id", `Browsers cannot put “${name}” in an address. Use the jobgate command instead.`);
  }
  return encodeURIComponent(name);
}

/** @param {string} id */
const jobPath = (id) => `jobs/${segment(id)}`;

/** @param {string} id */
export const jobAddress = (id) => `api/v1/${jobPath(id)}`;

/** @type {(job: Record<string, string | null>) => Promise<string>} */
export const addJob = async (job) => (await post("jobs", job)).ids[0];

/** @type {(query: URLSearchParams) => Promise<JobPage>} */
export const searchJobs = (query) => get(`jobs?${query}`);

/** @type {(id: string) => Promise<Job | null>} */
export const findJob = async (id) => find(jobPath(id));

/** @type {(id: string) => Promise<Run[]>} */
export const getRuns = async (id) => (await get(`${jobPath(id)}/runs`)).runs;

/** @type {(id: string, run: number) => Promise<string>} */
export const getMessages = (id, run) => send("GET", `${jobPath(id)}/messages?run=${run}`);

/** @type {(id: string, run: number) => Promise<string>} */
export const getReport = (id, run) => send("GET", `${jobPath(id)}/report?run=${run}`);

/** @type {(id: string, most: number) => Promise<Job[]>} */
export const getParts = async (id, most) => (await find(`${jobPath(id)}/parts?limit=${most}`))?.jobs ?? [];

/** @type {(id: string, verb: "abort" | "reset", options: object) => Promise<{changed: number}>} */
export const changeJob = (id, verb, options) => post(`${jobPath(id)}/${verb}`, options);

/** @type {(id: string) => Promise<unknown>} */
export const deleteJob = (id) => send("DELETE", jobPath(id));

/** @type {(query: URLSearchParams, verb: string, options: object) => Promise<{changed: number, next?: string}>} */
export const changeJobs = (query, verb, options) => post(`bulk/${verb}?${query}`, options);

/** @type {() => Promise<Queue[]>} */
export const getQueues = async () => (await get("queues")).queues;

/** @type {() => Promise<Minute[]>} */
export const getThroughput = async () => (await get("throughput")).minutes;

/** @type {() => Promise<Fleet>} */
export const getFleet = () => get("workers");

/** @type {(name: string, paused: boolean) => Promise<unknown>} */
export const setPaused = (name, paused) => post(`workers/${segment(name)}/${paused ? "pause" : "resume"}`);

/** @param {string} name */
const schedulePath = (name) => `schedules/${segment(name)}`;

/** @type {() => Promise<Schedule[]>} */
export const getSchedules = async () => (await get("schedules")).schedules;

/** @type {(name: string) => Promise<Schedule | null>} */
export const findSchedule = (name) => find(schedulePath(name));

/** @type {(name: string, cursor: string) => Promise<FiringPage>} */
export const getHistory = (name, cursor) => get(`${schedulePath(name)}/history?${new URLSearchParams({ cursor })}`);

/** @type {(name: string) => Promise<string>} */
export const runSchedule = async (name) => (await post(`${schedulePath(name)}/run`)).ids[0];

/** @type {(name: string, paused: boolean) => Promise<unknown>} */
export const setSchedulePaused = (name, paused) => post(`${schedulePath(name)}/${paused ? "pause" : "resume"}`);
