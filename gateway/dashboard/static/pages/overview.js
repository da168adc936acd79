import { firstJobButton } from "../actions/add.js";
import { getFleet, getQueues, getThroughput } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, nanoseconds, plural, sum } from "../core/format.js";
import { jobsLink } from "../core/route.js";
import { running } from "../core/status.js";
import { ThroughputChart, tally, withoutQuietStart } from "../parts/chart.js";
import { JobList } from "../parts/job-list.js";
import { card, emptyState, faint, loading } from "../parts/pieces.js";
import { queueTable } from "./queues.js";

const latestShown = 8;

/** @type {Page} */
export function overviewPage(visit) {
  /** @type {[Queue[], Fleet, Minute[]] | undefined} */
  let data;
  visit.followJobs(async () => (data = await Promise.all([getQueues(), getFleet(), getThroughput().then(withoutQuietStart)])));
  const chart = new ThroughputChart(visit);
  const latest = new JobList(visit, new URLSearchParams(), latestShown);

  return () => {
    const title = h("h1.unseen", "Overview");
    const rows = latest.view();
    if (!data || !latest.page) return [title, loading];
    const [queues, fleet, minutes] = data;
    return [
      title,
      figures(queues, fleet, minutes),
      rows ? chart.view(minutes) : welcome(fleet),
      queues.length > 0 && card("Queues", null, queueTable(queues, fleet, minutes)),
      rows && card("Latest jobs", [latest.frozenNote(), h("a", { href: "#/jobs" }, "All jobs")], rows),
    ];
  };
}

/**
 * @param {Queue[]} queues
 * @param {Fleet} fleet
 * @param {Minute[]} minutes
 */
function figures(queues, fleet, minutes) {
  const oldest = Math.max(0, ...queues.map((queue) => queue.oldest_wait_ns));
  const slots = sum(fleet.workers.flatMap((daemon) => daemon.types), (type) => type.slots);
  const [completed, failed] = tally(minutes);
  const cores = sum(fleet.workers, (daemon) => daemon.cores);
  const cpu = Math.round(sum(fleet.workers, (daemon) => daemon.cpu * daemon.cores) / cores) || 0;
  const paused = fleet.workers.filter((daemon) => daemon.state.name === "paused").length;
  /** @type {[label: string, amount: number, remark: string, link: string][]} */
  const tiles = [
    ["Waiting", sum(queues, ({ jobs }) => jobs.New), oldest ? `oldest for ${nanoseconds(oldest)}` : "none ready to run", jobsLink({ status: "New" })],
    ["Running", sum(queues, ({ jobs }) => jobs.Queried + jobs.Started), `in ${plural(slots, "slot")}`, jobsLink({ status: running })],
    ["Completed", sum(queues, ({ jobs }) => jobs.Completed), `${count(completed)} in the last hour`, jobsLink({ status: "Completed" })],
    ["Failed", sum(queues, ({ jobs }) => jobs.Failed), `${plural(failed, "failed run")} in the last hour`, jobsLink({ status: "Failed" })],
    ["Workers", fleet.workers.length, !cores ? "none is running" : `${cpu}% CPU${paused ? `, ${paused} paused` : ""}`, "#/workers"],
  ];
  return h("div.figures.card", tiles.map(([label, amount, remark, href]) =>
    h("a", { href, "data-figure": label }, h("span", label), h("strong", count(amount)), faint(remark))));
}

/** @param {Fleet} fleet */
const welcome = (fleet) =>
  h("section.card", emptyState(
    "No jobs yet",
    ["Add one here, with ", h("code", "jobgate jobs add"), ", or from a SOAP, JSON or Asynq client. It shows up at once."],
    fleet.workers.length === 0 && ["No worker is running, so it will wait. ", h("a", { href: "#/workers" }, "See how to start one.")],
    firstJobButton(),
  ));
