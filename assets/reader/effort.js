// What a document's confirmation took: the active time, and the labels that were suggested.

// After this long without a key, the pointer or the wheel, the person is taken to be away.
const IDLE_MS = 120_000;
const INPUTS = ["keydown", "pointerdown", "pointermove", "wheel"];

export class Effort {
  /** By project and document. It outlives a visit to another page. */
  #spent = (globalThis.laffEffort ??= new Map());
  #running = null;
  #since = 0;
  #lastInput = performance.now();

  constructor(reader, signal) {
    this.reader = reader;
    const onInput = () => {
      this.tick();
      this.#lastInput = this.#since;
    };
    const options = { signal, capture: true, passive: true };
    for (const type of INPUTS) addEventListener(type, onInput, options);
    document.addEventListener("visibilitychange", onInput, { signal });
    signal.addEventListener("abort", () => this.tick());
  }

  /** Give the time since the last tick to the document that was on screen. */
  tick() {
    const now = performance.now();
    const until = Math.min(now, this.#lastInput + IDLE_MS);
    if (this.#running) this.#running.ms += Math.max(until - this.#since, 0);
    const { view, loading } = this.reader;
    this.#running = view && !loading && !document.hidden ? this.#of(view) : null;
    this.#since = now;
  }

  /** Keep what is suggested before the first edit, since the model follows edits at once. */
  beforeEdit() {
    const { view } = this.reader;
    const selected = view.labels.filter((label) => label.selected).map((label) => label.id);
    this.#of(view).suggested ??= view.model ? selected : null;
  }

  /** What a confirmation records. Time in Review is spent on segments, so it is left out. */
  take() {
    this.beforeEdit();
    this.tick();
    const spent = this.#of(this.reader.view);
    const seconds = this.reader.review ? null : Math.round(spent.ms / 100) / 10;
    spent.ms = 0;
    return { suggested: spent.suggested, seconds };
  }

  #of({ id }) {
    const key = `${this.reader.config.scope} ${id}`;
    if (!this.#spent.has(key)) this.#spent.set(key, { ms: 0, suggested: null });
    return this.#spent.get(key);
  }
}
