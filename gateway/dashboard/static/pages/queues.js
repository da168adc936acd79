// The overview's table of job types.

import { h } from "../core/dom.js";
import { count, fold, nanoseconds, sum } from "../core/format.js";
import { jobsLink } from "../core/route.js";
import { running } from "../core/status.js";
import { sparkline } from "../parts/chart.js";
import { faint, nothing, pill, typeName } from "../parts/pieces.js";
import { table } from "../parts/table.js";

/**
 * @param {Queue[]} queues
 * @param {Fleet} fleet
 * @param {Minute[]} minutes
 */
export function queueTable(queues, fleet, minutes) {
  const served = bestStates(fleet);
  /** @type {import("../parts/table.js").Column<Queue>[]} */
  const columns = [
    ["Type", ".type", ({ type }) => h("a", { href: jobsLink({ type }), "data-row-link": "" }, typeName(type))],
    ["State", ".status", (queue) => pill(queueState(queue, served.get(fold(queue.type))))],
    ["Waiting", ".number", (queue) => [queue.delayed > 0 && faint(`${count(queue.delayed)} delayed of `), jobCount(queue, "New")]],
    ["Oldest wait", ".number", (queue) => (queue.oldest_wait_ns ? nanoseconds(queue.oldest_wait_ns) : nothing)],
    ["Running", ".number", (queue) => jobCount(queue, running)],
    ["Completed", ".number", (queue) => jobCount(queue, "Completed")],
    ["Failed", ".number", (queue) => jobCount(queue, "Failed")],
    ["Aborted", ".number", (queue) => jobCount(queue, "Aborted")],
    ["Runs in the last hour", ".number.history", ({ queue }) => sparkline(minutes, queue)],
  ];
  return table("queues", columns, queues, ({ queue }) => ({ key: queue, "data-queue": queue }));
}

/**
 * @param {Queue} queue
 * @param {string} status
 */
function jobCount({ type, jobs }, status) {
  const amount = sum(status.split(","), (name) => jobs[name]);
  // Always a link, so that it keeps the focus when the count drops to zero.
  return h(amount ? "a" : "a.faint", { href: jobsLink({ type, status }) }, count(amount));
}

/**
 * For each type, the state of the worker that is closest to taking a job.
 * @param {Fleet} fleet
 */
const bestStates = (fleet) => new Map(
  fleet.workers.filter(({ stopping }) => !stopping).flatMap(({ types }) => types)
    .sort((a, b) => b.state.rank - a.state.rank)
    .map(({ name, state }) => [fold(name), state]),
);

/**
 * @param {Queue} queue
 * @param {WorkerState | undefined} best
 * @returns {import("../core/status.js").State}
 */
function queueState(queue, best) {
  if (queue.paused) return { label: "Queue paused", tone: "warn" };
  return best ?? { label: "No worker", tone: queue.jobs.New ? "warn" : "calm" };
}
