// Makes asynqmon ask before it changes anything. It asks where the request is
// sent, so that no button or menu can be missed.

const verbs = {
  delete: ["Delete", "Metadata, runs and messages are removed for good."],
  archive: ["Abort", "Only a reset makes an aborted job run."],
  cancel: ["Abort", "A run in progress is stopped."],
  run: ["Run", "A delay is skipped, and an earlier outcome is cleared."],
};

/** Returns nothing for a request that needs no question. */
function questionFor(method, url, body) {
  const [, queue, rest = ""] = /\/api\/queues\/([^/]+)(\/.*)?$/.exec(url) ?? [];
  if (method === "GET") return;
  // asynqmon has a dialog of its own for deleting a queue.
  if (!rest) return method === "POST" && url.endsWith(":pause") && `Pause the queue ${queue.slice(0, -":pause".length)} on every machine?`;
  const [, state, task, action] = /(\w+)_tasks(?:\/([^/]+)|:(\w+))$/.exec(rest);
  const [, id, verb] = task && method === "POST" ? /(.*):(\w+)$/.exec(task) : [, task, action ?? "delete"];
  const [label, warning] = verbs[verb.replace(/^batch_|_all$/, "")];
  const tasks = id ? `the ${state} task ${id}` : body ? `${JSON.parse(body).task_ids.length} selected ${state} task(s)` : `ALL ${state} tasks`;
  return `${label} ${tasks} in the queue ${queue}?\n\n${warning}`;
}

window.XMLHttpRequest = class extends XMLHttpRequest {
  #request;

  open(method, url, ...rest) {
    this.#request = [method, url];
    super.open(method, url, ...rest);
  }

  send(body) {
    const question = questionFor(...this.#request, body);
    if (!question || confirm(question)) super.send(body);
    else this.dispatchEvent(new ProgressEvent("error")); // asynqmon then frees its buttons
  }
};

// A tap on a row's "…" puts buttons in its place, and would press the one under the finger.
let touched;
addEventListener("pointerdown", (event) => (touched = event.pointerType === "touch" && event.target), true);
addEventListener("click", (event) => {
  if (touched && !touched.isConnected) event.stopPropagation();
  touched = null;
}, true);
