import { getFleet, setPaused } from "../core/api.js";
import { h } from "../core/dom.js";
import { clip, count, fold, nanoseconds, plural, since } from "../core/format.js";
import { jobsLink } from "../core/route.js";
import { running } from "../core/status.js";
import { tell } from "../parts/dialog.js";
import { bar, button, emptyState, faint, idLink, loading, nothing, pill, quoted, typeName } from "../parts/pieces.js";
import { table } from "../parts/table.js";

const jobsShown = 6;

/** @type {Page} */
export function workersPage(visit) {
  /** @type {Fleet | undefined} */
  let fleet;
  visit.followJobs(async () => (fleet = await getFleet())).everyMs = 2000;

  return () => {
    const heading = h("header.heading", h("h1", "Workers"));
    if (!fleet) return [heading, loading];
    const live = new Set(fleet.workers.map(({ name }) => fold(name)));
    return [
      heading,
      live.size === 0 && h("section.card", emptyState(
        "No worker is running",
        ["Name your programs under ", h("code", "workerd.handlers"), " in ", h("code", "config.yaml"), "."],
        ["Then run ", h("code", "jobgate serve"), " on one machine, or ", h("code", "jobgate workerd"), " on each of many."],
      )),
      h("div.machines", fleet.workers.map(daemonCard), fleet.paused.filter((name) => !live.has(fold(name))).map(absentCard)),
    ];
  };
}

/**
 * @param {Pick<Daemon, "id" | "name" | "paused">} machine
 * @param {import("../core/status.js").State} state
 * @param {Child[]} body
 */
const machineCard = ({ id, name, paused }, state, ...body) =>
  h(
    "article.card.machine",
    { key: id, "data-worker": name },
    h("header", h("h2", quoted(name)), pill(state), pauseButton(name, paused)),
    body,
  );

/**
 * @param {string} name
 * @param {boolean} paused
 */
function pauseButton(name, paused) {
  const action = paused ? "resume" : "pause";
  const run = () =>
    tell(setPaused(name, !paused).then(() => [quoted(name), paused ? " takes jobs again." : " finishes its jobs and takes no new ones."]));
  return button({ action, icon: action, label: paused ? "Resume" : "Pause", run });
}

/** @param {string} name */
const absentCard = (name) =>
  machineCard(
    { id: `absent ${name}`, name, paused: true },
    { label: "Paused, not running", tone: "calm" },
    h("p.remark", "When a worker of this name starts, it takes no jobs until you resume it."),
  );

/** @param {Daemon} daemon */
function daemonCard(daemon) {
  return machineCard(
    daemon,
    daemon.state,
    h(
      "div.vitals",
      h("span.progress", faint("CPU"), bar("meter", "CPU use", daemon.cpu), h("span", `${daemon.cpu}%`)),
      faint(`${plural(daemon.cores, "core")} · process ${daemon.pid} · up ${since(daemon.started_at)}`),
    ),
    daemon.types.length > 0 ? typeTable(daemon) : h("p.remark", "It has no handlers, so it takes no jobs."),
    daemon.types.map(problemNotice),
    runningJobs(daemon),
    settings(daemon.types.filter((type) => type.settings)),
  );
}

/** @param {Daemon} daemon */
function typeTable(daemon) {
  /** @type {import("../parts/table.js").Column<DaemonType>[]} */
  const columns = [
    ["Type", ".type", (type) => [
      h("a", { href: jobsLink({ type: type.name, worker: daemon.name }), "data-row-link": "" }, typeName(type.name)),
      handlerNote(type),
    ]],
    ["Slots", ".slots", ({ running, slots }) =>
      h("span.progress", bar("meter", "Slots in use", (100 * running) / slots), h("span", `${count(running)} of ${count(slots)}`))],
    ["State", ".state", (type) => pill(type.state)],
  ];
  return table("types", columns, daemon.types, ({ name }) => ({ key: name, "data-type": name }));
}

/** @param {DaemonType} type */
function handlerNote({ title, description, cores }) {
  const share = cores && (cores === "all" ? "all cores" : cores === "fleet" ? "the fleet’s cores" : plural(Number(cores), "core"));
  return (title || share) && h("p.handler", { title: description && clip(description) }, title && quoted(title), title && share && " · ", share);
}

/** @param {DaemonType} type */
function problemNotice({ name, state, problem }) {
  const cause = problem || (state.name !== "paused" && state.tone === "warn" && state.message);
  return cause && h("p.notice", { "data-tone": problem ? "bad" : "warn" }, h("strong", typeName(name)), ": ", quoted(cause, 2000));
}

/** @param {Daemon} daemon */
const runningJobs = ({ name, jobs }) =>
  h(
    "p.remark.running",
    jobs.length > 0 ? "Running" : "No job is running.",
    jobs.slice(0, jobsShown).map(({ id }) => h("span", { key: id }, idLink(id))),
    jobs.length > jobsShown && h("a", { href: jobsLink({ status: running, worker: name }) }, `and ${count(jobs.length - jobsShown)} more`),
  );

/**
 * Settings go by their names in config.yaml, so a new one needs no change here.
 * @param {DaemonType[]} types
 */
function settings(types) {
  const names = new Set([...types.flatMap((type) => Object.keys(type.settings ?? {})), "assume_hang_after_ns"]);
  names.delete("name");
  /** @type {import("../parts/table.js").Column<string>[]} */
  const columns = types.map((type) => [typeName(type.name), ".number", (name) => settingValue(name, type.settings?.[name])]);
  columns.unshift(["Setting", "", (name) => h("code", name.replace(/_ns$/, ""))]);
  return types.length > 0 && h(
    "details",
    h("summary", "Effective settings"),
    h("div.scrolling", { tabindex: 0, role: "group", "aria-label": "Effective settings" }, table("settings", columns, [...names], (key) => ({ key }))),
  );
}

/**
 * @param {string} name
 * @param {string | number | boolean | undefined} value
 */
function settingValue(name, value) {
  if (value !== undefined) return name.endsWith("_ns") ? nanoseconds(Number(value)) : String(value);
  return name === "assume_hang_after_ns" ? h("abbr", { title: "The default, which counts only once a job has reported progress" }, "1 min") : nothing;
}
