// Work in progress, each with its last value or refusal.

import { Refusal, ask } from "./server.js";
import { changed } from "./state.js";

class Task {
  value = null;
  refusal = null;
  progress = null;
  #controller = null;
  #followed = null;

  constructor(label) {
    this.label = label;
  }

  get running() {
    return this.#controller !== null;
  }

  /** Runs `work` in place of any that is running. `onValue` comes before the redraw. */
  async run(work, onValue) {
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController());
    this.refusal = this.progress = null;
    queueMicrotask(changed);
    const onProgress = progress => {
      this.progress = progress;
      changed();
    };
    const outcome = await work({ signal, onProgress }).catch(error => error);
    if (signal.aborted) return;
    this.#controller = null;
    this.refusal = outcome instanceof Refusal ? outcome : null;
    this.value = outcome instanceof Error ? null : outcome;
    if (this.value) onValue?.(this.value);
    changed();
    if (outcome instanceof Error && !this.refusal) throw outcome;
  }

  /** Keeps the value that of `request`, asking kaiki only when the request differs. */
  follow(path, request) {
    const key = JSON.stringify(request);
    if (key === this.#followed) return;
    this.#followed = key;
    if (request) this.run(job => ask(path, request, job));
    else this.#drop();
  }

  /** Takes a value that is already at hand as that of `request`. */
  adopt(request, value) {
    this.#drop();
    this.#followed = JSON.stringify(request);
    this.value = value;
  }

  retry() {
    this.#followed = null;
    changed();
  }

  cancel() {
    this.#drop();
    changed();
  }

  #drop() {
    this.#controller?.abort();
    this.#controller = this.value = this.refusal = null;
  }
}

const saving = formats => Object.fromEntries(formats.map(each => [each, new Task("saving")]));

export const upload = { data: new Task("uploading"), newData: new Task("uploading") };
export const preview = new Task("reading");
export const fitting = new Task("fitting");
export const report = new Task("reporting");
export const prediction = new Task("predicting");
export const reportFiles = saving(["html", "docx", "xlsx", "json"]);
export const predictionFiles = saving(["xlsx", "csv"]);

export const tasks = [
  preview, fitting, report, prediction,
  ...[upload, reportFiles, predictionFiles].flatMap(Object.values),
];
