import { jobButtons } from "../actions/change.js";
import { findJob, jobAddress } from "../core/api.js";
import { advance } from "../core/changes.js";
import { h } from "../core/dom.js";
import { clip, count, moment } from "../core/format.js";
import { jobsLink } from "../core/route.js";
import { hasEnded, isRunning, jobState } from "../core/status.js";
import { icon } from "../parts/icons.js";
import { failure, outlook, progress } from "../parts/job-facts.js";
import { button, card, emptyState, facts, idLink, loading, nothing, pill, quoted, textBlock, typeName, valueOrEmpty } from "../parts/pieces.js";
import { isWatched, toggleWatch } from "../parts/watch.js";
import { PartList } from "./job-parts.js";
import { RunHistory } from "./runs.js";

const metadataShown = 50_000;
const rawTextShown = 2000;

/** @type {Page} */
export function jobPage(visit) {
  const { id } = visit.route;
  /** @type {Job | null | undefined} null if there is no such job */
  let job;
  // The record comes with all its metadata, so a large one is read seldom, unless its status changes.
  const isLarge = () => (job?.metadata?.length ?? 0) > metadataShown;

  const history = new RunHistory(visit, () => job);
  const parts = new PartList(visit, () => job);
  const reader = visit.follow(async () => {
    const before = job;
    job = await findJob(id);
    reader.everyMs = isLarge() ? 30_000 : 4000;
    if (job?.updated_at !== before?.updated_at) history.refresh(job?.status !== before?.status);
    if (job?.parts && !before?.parts) parts.refresh();
  });
  visit.onChanges((changes) => {
    const change = changes.jobs.get(job?.id ?? id);
    if (job) advance(job, changes);
    if (change && change.status !== job?.status) reader.now();
    // The place of a waiting job moves with the others.
    else if (changes.missed || (!isLarge() && (change || job?.status === "New"))) reader.soon();
    if (change) visit.draw();
  });

  return () => [
    heading(job?.id ?? id, job, visit),
    job === undefined && loading,
    job === null && h("section.card", emptyState("No job has this id", "It was deleted, or has not been added yet.")),
    job && h(
      "div.job-layout",
      { "data-job": job.id, "data-status": job.status },
      statusCard(job),
      h("div.stack", parts.view(), history.view()),
      h("div.stack", details(job), metadata(job), rawRecord(job)),
    ),
  ];
}

/**
 * @param {string} id
 * @param {Job | null | undefined} job
 * @param {Visit} visit
 */
function heading(id, job, visit) {
  const watch = () => {
    toggleWatch(id);
    visit.draw();
  };
  return h(
    "header.heading",
    h("div.trail", h("a", { href: "#/jobs" }, "Jobs"), icon("older"), h("h1.id", quoted(id))),
    job && h(
      "div.buttons",
      button({ action: "watch", label: "Notify me", icon: "bell", pressed: isWatched(id), disabled: hasEnded(job), run: watch }),
      jobButtons(job, "plain"),
    ),
  );
}

/** @param {Job} job */
function statusCard(job) {
  const { text, tone } = outlook(job);
  return h(
    "section.card.standing",
    { "aria-label": "Status" },
    h("span", { role: "status" }, pill(jobState(job))),
    isRunning(job) && progress(job),
    h("p.outlook", { "data-tone": tone }, h("bdi", text)),
  );
}

/** @param {Job} job */
function details(job) {
  /** @type {(filter: Record<string, string>, label: Child) => View} */
  const similar = (filter, label) => h("a", { href: jobsLink(filter) }, label);
  /** @type {(label: string, time?: string) => [Child, Child] | false} */
  const when = (label, time) => !!time && [label, h("time", { datetime: time }, moment(time))];
  return card("Details", null, facts([
    ["Type", similar({ type: job.type ?? "" }, typeName(job.type))],
    !!job.parent && ["Part", [`${count(job.part ?? 0)} of the fleet job `, idLink(job.parent)]],
    ["User token", job.user_token === null ? nothing : similar({ user_token: job.user_token }, valueOrEmpty(job.user_token))],
    ["Worker", job.worker ? similar({ worker: job.worker }, quoted(job.worker)) : nothing],
    ["Attempts", count(job.attempts)],
    when("Added", job.added_at),
    when("Started", job.started_at),
    when("Completed", job.completed_at),
    when("Last failed", job.failed_at),
    job.error !== null && job.status !== "Failed" && ["Last failure", quoted(failure(job))],
    !!job.note && !isRunning(job) && ["Last note", quoted(job.note)],
  ]));
}

/** @param {Job} job */
function metadata({ id, metadata }) {
  if (!metadata) return card("Metadata", null, h("p.remark", "This job has none."));
  return card(
    "Metadata",
    h("a", { href: `${jobAddress(id)}/metadata`, download: `${clip(id, 60)}.metadata` }, icon("download"), "Download"),
    textBlock("Metadata", clip(metadata, metadataShown)),
    metadata.length > metadataShown &&
      h("p.remark", `The first ${count(metadataShown)} of ${count(metadata.length)} characters. The download has them all.`),
  );
}

/** @param {Job} job */
function rawRecord(job) {
  const text = JSON.stringify(job, (_, value) => (typeof value === "string" ? clip(value, rawTextShown) : value), 2);
  return h(
    "details.card",
    h("summary", "Raw record"),
    textBlock("Raw record", text),
    h("p.remark", "Long texts are cut short here. ", h("a", { href: jobAddress(job.id) }, "Open the whole record")),
  );
}
