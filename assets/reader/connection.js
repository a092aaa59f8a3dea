// Talking to the server. Streamlit drops component values that come quickly, so each request
// repeats everything that is still unanswered, and the server stores a repeated action once.

import { keep, storedUnder } from "./storage.js";

const RESEND_MS = 2500;

export class Connection {
  #tab = randomKey();
  #count = 0;
  #questions = new Map();
  #lastReply = 0;
  #resend = null;
  #wire = (globalThis.laffWire ??= {});
  #prefix;
  #listener;

  /** Actions that the server has not acknowledged, oldest first. They outlive the tab. */
  outbox;
  /** Whether the last request went unanswered. */
  stalled = false;

  constructor(scope, listener) {
    this.#prefix = `laff:outbox:${scope}:`;
    this.#listener = listener;
    this.outbox = storedUnder(this.#prefix).sort((a, b) => a.time - b.time || a.number - b.number);
    this.#wire.receive = this.#receive;
  }

  /** Store edits, which are undone as one. */
  save(edits, model) {
    const number = ++this.#count;
    const action = { key: `${this.#tab}-${number}`, number, time: Date.now(), model, edits };
    this.outbox.push(action);
    // One entry an action, so that two tabs never overwrite each other's.
    keep(this.#prefix + action.key, action);
    this.#send();
  }

  /** Ask a question, which is answered after all earlier edits are stored. */
  ask(kind, given = {}) {
    return new Promise((resolve, reject) => {
      const id = `${this.#tab}-${++this.#count}`;
      this.#questions.set(id, { id, kind, given, resolve, reject });
      this.#send();
    });
  }

  close() {
    clearTimeout(this.#resend);
    if (this.#wire.receive === this.#receive) this.#wire.receive = null;
    this.#wire = {};
  }

  #send() {
    if (this.#resend || !this.#wire.send || !(this.outbox.length || this.#questions.size)) return;
    this.#wire.send({
      tab: this.#tab,
      number: ++this.#count,
      showing: this.#listener.view?.id ?? null,
      actions: this.outbox,
      questions: [...this.#questions.values()].map(({ id, kind, given }) => ({ id, kind, given })),
    });
    this.#resend = setTimeout(() => {
      this.#resend = null;
      this.stalled = true;
      this.#send();
      this.#listener.onStall();
    }, RESEND_MS);
  }

  #receive = (reply) => {
    if (reply?.tab === this.#tab && reply.number > this.#lastReply) {
      this.#lastReply = reply.number;
      this.#settle(reply);
      // After a fault the timer retries, so that a failing server is not asked in a tight loop.
      this.stalled = Boolean(reply.fault);
      if (!reply.fault) {
        clearTimeout(this.#resend);
        this.#resend = null;
      }
      this.#listener.onReply(reply);
    }
    this.#send();
  };

  #settle(reply) {
    for (const key of reply.acknowledged) keep(this.#prefix + key, null);
    this.outbox = this.outbox.filter((action) => !reply.acknowledged.includes(action.key));
    for (const [id, { result, error }] of Object.entries(reply.answers)) {
      const question = this.#questions.get(id);
      this.#questions.delete(id);
      if (error) question?.reject(new Error(error));
      else question?.resolve(result);
    }
  }
}

// crypto.randomUUID is missing on plain HTTP.
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("");
}
