// How far the model lags behind the corrections, the Retrain button, and the job's progress.

import { button, counted, el, refill } from "./dom.js";

const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 20000;

export class TrainingPane {
  node = el("section.training");
  #status = null;
  #timer = null;
  #outcome = null;

  constructor(reader) {
    this.reader = reader;
  }

  /** Take the status that comes with every reply. Returns whether another model is now active. */
  take(status) {
    const before = this.#status;
    if (!status) return false;
    this.#status = status;
    if (before?.job?.running && !status.job?.running) this.#outcome = status.job?.text;
    clearTimeout(this.#timer);
    const poll = () => this.reader.connection.ask("status").catch(this.reader.complain);
    this.#timer = setTimeout(poll, status.job?.running ? BUSY_POLL_MS : IDLE_POLL_MS);
    return before !== null && before.model !== status.model;
  }

  close() {
    clearTimeout(this.#timer);
  }

  async retrain() {
    if (this.#status?.job?.running) return;
    // A long training starts from the Train page, which first says how long.
    if (this.#status?.slow) return this.reader.askPage("go", "train");
    this.#outcome = null;
    await this.reader.connection.ask("retrain").catch(this.reader.complain);
  }

  paint() {
    if (!this.#status) return;
    const { model, unlearned, job, slow } = this.#status;
    refill(this.node, [this.#status, this.#outcome], () => {
      const details = (text) => button(".link", {}, () => this.reader.askPage("go", "train"), text);
      if (job?.running) {
        const bar = el("progress", { value: job.fraction, "aria-label": "Training" });
        return [el("p", {}, job.text), details("Details"), bar];
      }
      const lag = model ? `${counted(unlearned, "correction")} since this model` : "No model yet";
      const hint = "Corrected sentences teach at once. Retrain also learns new labels, and documents' labels.";
      const verb = slow ? "Retrain…" : model ? "Retrain" : "Train";
      return [
        this.#outcome && el("p.outcome", {}, this.#outcome, " ", details("See what changed")),
        el("p", { title: model ? hint : "" }, lag),
        button(".plain.editing", {}, () => this.retrain(), verb),
      ];
    });
  }
}
