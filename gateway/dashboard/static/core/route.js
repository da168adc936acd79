// Addresses have the form #/section/id?query.

/** @typedef {ReturnType<typeof currentRoute>} Route */

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, ...id] = path.split("/");
  return { path, section, id: decode(id.join("/")), query: new URLSearchParams(query.join("?")) };
}

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare %
  }
}

/** @param {() => void} listener */
export const onRoute = (listener) => addEventListener("hashchange", listener);

/**
 * Changes the page before it returns, unlike setting location.hash.
 * @param {string} link
 */
export function go(link) {
  if (link === location.hash) return;
  history.pushState(null, "", link);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

let isPressed = false;
let deferred = "";

/**
 * Like go, for a field that a press of the mouse or a tap may be leaving. To redraw
 * then would move the target away, so it waits until the click has one. It
 * still comes before that target's handler, which so acts on the new page.
 * @param {string} link
 */
export function goFromField(link) {
  if (isPressed) deferred = link;
  else go(link);
}

function endPress() {
  const link = deferred;
  [isPressed, deferred] = [false, ""];
  if (link) go(link);
}

// A select opens on the press itself, and may send no click.
addEventListener("mousedown", ({ target }) => (isPressed = !(target instanceof HTMLSelectElement)), true);
addEventListener("mouseup", () => setTimeout(endPress), true);
for (const type of ["click", "auxclick", "contextmenu", "dragstart", "keydown"]) addEventListener(type, endPress, true);

/** @param {string} id */
export const jobLink = (id) => `#/jobs/${encodeURIComponent(id)}`;

/** @param {URLSearchParams | Record<string, string>} filter */
export const jobsLink = (filter) => `#/jobs?${new URLSearchParams(filter)}`.replace(/\?$/, "");

/** @type {(name: string, cursors?: string[]) => string} */
export const scheduleLink = (name, cursors = []) =>
  `#/schedules/${encodeURIComponent(name)}?${new URLSearchParams(cursors.map((cursor) => ["cursor", cursor]))}`.replace(/\?$/, "");
