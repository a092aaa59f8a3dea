// Actions that the server has not acknowledged. Browser storage carries them past the tab's end.

import { keep, storedUnder } from "./storage.js";

export class Outbox {
  #prefix;
  // The tab's own copies, which outlive a visit to another page even if storage is forbidden.
  #held = (globalThis.laffUnsent ??= guardedMap());

  /** Oldest first. */
  actions;
  /** Whether all of them are in browser storage. */
  kept = true;

  constructor(scope) {
    this.#prefix = `laff:outbox:${scope}:`;
    for (const action of storedUnder(this.#prefix)) this.#held.set(this.#name(action), action);
    const own = [...this.#held].filter(([name]) => name.startsWith(this.#prefix));
    this.actions = own.map(([, action]) => action);
    this.actions.sort((a, b) => a.time - b.time || a.number - b.number);
  }

  add(action) {
    this.actions.push(action);
    this.#held.set(this.#name(action), action);
    // One entry an action, so that two tabs never overwrite each other's.
    this.kept = keep(this.#name(action), action) && this.kept;
  }

  remove(keys) {
    for (const key of keys) {
      this.#held.delete(this.#name({ key }));
      keep(this.#name({ key }), null);
    }
    this.actions = this.actions.filter((action) => !keys.includes(action.key));
    this.kept ||= !this.actions.length;
  }

  #name({ key }) {
    return this.#prefix + key;
  }
}

/** While it holds anything, the browser asks before it closes or leaves the tab. */
function guardedMap() {
  const held = new Map();
  addEventListener("beforeunload", (event) => held.size && event.preventDefault());
  return held;
}
