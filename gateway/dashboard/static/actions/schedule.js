// Run now, pause and resume.

import { runSchedule, setSchedulePaused } from "../core/api.js";
import { tell } from "../parts/dialog.js";
import { button, idLink, quoted } from "../parts/pieces.js";

/**
 * @param {Schedule} schedule
 * @param {"plain" | "bare"} look
 */
export function scheduleButtons({ name, paused }, look) {
  /** @param {string} verb */
  const label = (verb) => (look === "bare" ? `${verb}: ${name}` : verb);
  const action = paused ? "resume" : "pause";
  const run = () => tell(runSchedule(name).then((id) => [quoted(name), " added job ", idLink(id), "."]));
  const toggle = () =>
    tell(setSchedulePaused(name, !paused).then(() => [quoted(name), paused ? " fires again." : " adds no jobs until you resume it."]));
  return [
    button({ action: "run", icon: "run", look, label: label("Run now"), run }),
    button({ action, icon: action, look, label: label(paused ? "Resume" : "Pause"), run: toggle }),
  ];
}
