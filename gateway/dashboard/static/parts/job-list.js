import { jobButtons } from "../actions/change.js";
import { searchJobs } from "../core/api.js";
import { advance } from "../core/changes.js";
import { h, selectionEnds } from "../core/dom.js";
import { jobState } from "../core/status.js";
import { openDialog } from "./dialog.js";
import { rowDetail } from "./job-facts.js";
import { ago, idLink, nothing, pill, quoted, typeName, valueOrEmpty } from "./pieces.js";
import { table, unseen } from "./table.js";

/** A search checks a bounded number of jobs, so a rare match can take several calls. */
const mostCalls = 5;
const pointerRestMs = 2000;

/** @type {import("./table.js").Column<Job>[]} */
const columns = [
  ["Job", ".job", (job) => idLink(job.id)],
  ["Type", ".type", (job) => typeName(job.type)],
  ["Status", ".status", (job) => pill(jobState(job))],
  ["Progress", ".detail", rowDetail],
  ["User token", ".token", (job) => (job.user_token === null ? nothing : valueOrEmpty(job.user_token))],
  ["Worker", ".worker", (job) => (job.worker ? quoted(job.worker) : nothing)],
  ["Added", ".added.number", (job) => ago(job.added_at)],
  [unseen("Actions"), ".actions", (job) => jobButtons(job, "bare")],
];

/**
 * A live page of search results. While the visitor is at work in it, its rows
 * keep their places, so that none slips away under the pointer or the focus.
 */
export class JobList {
  /** @type {JobPage | undefined} the rows on show */
  page;

  /** Whether the latest search found other rows than those. */
  #isFrozen = false;
  /** @type {JobPage | undefined} */
  #latest;
  /** @type {Map<string, Change>} for frozen rows that the search no longer finds */
  #changes = new Map();
  #pointedAt = -Infinity;
  #acted = false;

  /**
   * @param {Visit} visit
   * @param {URLSearchParams} query
   * @param {number} size
   */
  constructor(visit, query, size) {
    visit.followJobs(async () => {
      const showsAction = this.#acted;
      this.#latest = await search(query, size);
      if (!showsAction) return;
      [this.page, this.#acted] = [this.#latest, false];
      keepFocusInList(() => visit.draw());
    });
    visit.onAction(() => (this.#acted = true));
    visit.onChanges((changes) => {
      const changed = this.page?.jobs.filter((job) => changes.jobs.has(job.id)) ?? [];
      for (const job of changed) {
        advance(job, changes);
        this.#changes.set(job.id, /** @type {Change} */ (changes.jobs.get(job.id)));
      }
      if (changed.length > 0) visit.draw();
    });
  }

  /** Brings `page` up to date as far as the visitor allows, and returns its table if it has rows. */
  view() {
    this.#catchUp();
    return !!this.page?.jobs.length && h(
      "div.job-list",
      { onpointermove: () => (this.#pointedAt = performance.now()), onpointerleave: () => (this.#pointedAt = -Infinity) },
      table("jobs", columns, this.page.jobs, (job) => ({ key: job.id, "data-job": job.id, "data-status": job.status })),
    );
  }

  frozenNote() {
    return h("span.held", this.#isFrozen && "Rows keep their places while you work in the list");
  }

  #catchUp() {
    if (!this.page || !this.#latest || !this.#isInUse()) {
      [this.page, this.#isFrozen] = [this.#latest, false];
      this.#changes.clear();
      return;
    }
    const found = new Map(this.#latest.jobs.map((job) => [job.id, job]));
    const jobs = this.page.jobs.map((job) => found.get(job.id) ?? { ...job, ...this.#changes.get(job.id) });
    this.page = { ...this.page, jobs };
    this.#isFrozen = jobs.length !== found.size || jobs.some((job) => !found.has(job.id));
  }

  #isInUse() {
    const list = document.querySelector(".job-list");
    return !!list && (
      performance.now() - this.#pointedAt < pointerRestMs ||
      list.querySelector(":focus-visible") !== null ||
      selectionEnds().some((node) => list.contains(node)) ||
      openDialog() !== null // which gives the focus back to its row
    );
  }
}

/**
 * If a change takes away the row that has the focus, its successor gets it.
 * @param {() => void} change
 */
function keepFocusInList(change) {
  const rows = () => [...document.querySelectorAll(".job-list tbody tr")];
  const place = rows().findIndex((row) => row.contains(document.activeElement));
  change();
  if (place >= 0 && document.activeElement === document.body) (rows()[place] ?? rows().at(-1))?.querySelector("a")?.focus();
}

/**
 * @param {URLSearchParams} filter
 * @param {number} size
 */
async function search(filter, size) {
  const query = new URLSearchParams([...filter, ["waiting", "true"]]);
  /** @type {JobPage} */
  const page = { jobs: [] };
  for (let calls = 0; calls < mostCalls && page.jobs.length < size; calls++) {
    query.set("limit", String(size - page.jobs.length));
    const { jobs, next, as_of } = await searchJobs(query);
    page.jobs.push(...jobs);
    page.next = next;
    page.as_of ??= as_of;
    if (!next) break;
    query.set("cursor", next);
  }
  return page;
}
