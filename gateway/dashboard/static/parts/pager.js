import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { go } from "../core/route.js";
import { button, faint } from "./pieces.js";

/**
 * A cursor only leads to older rows, so the address keeps the way back.
 * @param {string[]} cursors those that led to this page
 * @param {string | undefined} next
 * @param {(cursors: string[]) => string} link
 * @param {Child} note
 */
export function pager(cursors, next, link, note = h("span.held")) {
  /** @param {string[]} trail */
  const showPage = (trail) => {
    go(link(trail));
    scrollTo(0, 0);
  };
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    faint(`Page ${count(cursors.length + 1)}, newest first`),
    note,
    button({ action: "newer", label: "Newer", icon: "newer", disabled: cursors.length === 0, run: () => showPage(cursors.slice(0, -1)) }),
    button({ action: "older", label: "Older", icon: "older", disabled: !next, run: () => next && showPage([...cursors, next]) }),
  );
}
