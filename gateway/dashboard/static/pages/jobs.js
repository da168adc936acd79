import { firstJobButton } from "../actions/add.js";
import { bulkButtons } from "../actions/change.js";
import { getFleet, getQueues } from "../core/api.js";
import { h } from "../core/dom.js";
import { Filter } from "../core/filter.js";
import { JobList } from "../parts/job-list.js";
import { pager } from "../parts/pager.js";
import { emptyState, loading } from "../parts/pieces.js";
import { filterFields, statusTabs } from "./filter-bar.js";

const pageSize = 50;

// These outlast a visit, so that the filter's choices do not blink when it changes.
/** @type {Queue[] | undefined} */
let queues;
/** @type {Fleet | undefined} */
let fleet;

/** @type {Page} */
export function jobsPage(visit) {
  const filter = new Filter(visit.route.query);
  const cursors = visit.route.query.getAll("cursor");
  const query = filter.query();
  if (cursors.length > 0) query.set("cursor", cursors[cursors.length - 1]);

  const list = new JobList(visit, query, pageSize);
  visit.followJobs(async () => (queues = await getQueues()));
  visit.follow(async () => (fleet = await getFleet())).everyMs = 60_000;

  return () => {
    const rows = list.view();
    const { page } = list;
    const matchesNothing = !!page && !rows && !page.next && cursors.length === 0;
    return [
      h("header.heading", h("h1", "Jobs"), h("div.buttons", bulkButtons({ filter, list, matching: filter.count(queues) }, matchesNothing))),
      h(
        "section.card",
        statusTabs(filter, queues),
        filterFields(filter, queues ?? [], fleet?.workers ?? []),
        rows || (page ? noRows(filter, cursors, page) : loading),
        !matchesNothing && pager(cursors, page?.next, (trail) => filter.link(trail), list.frozenNote()),
      ),
    ];
  };
}

/**
 * @param {Filter} filter
 * @param {string[]} cursors
 * @param {JobPage} page
 */
function noRows(filter, cursors, page) {
  if (page.next) return emptyState("No match so far", "Only a part of the history has been searched. Choose Older to search on.");
  if (cursors.length > 0) return emptyState("No older jobs", h("a", { href: filter.link() }, "Back to the newest"));
  if (!filter.isEmpty) return emptyState("No job matches", "Jobs that come to match this filter appear here at once.");
  return emptyState("No jobs yet", firstJobButton());
}
