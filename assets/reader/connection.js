// Talking to the server. Streamlit drops component values that come quickly, so each request
// repeats everything that is still unanswered, and the server stores a repeated action once.

import { Outbox } from "./outbox.js";

export const OFFLINE = "The connection is lost";

const RESEND_MS = 2500;
// Unanswered requests in a row before the server counts as lost. A question may just be slow.
const SILENCES = { saving: 3, asking: 12 };
const SOCKET_STATE = "data-test-connection-state";

export class Connection {
  #tab = randomKey();
  #count = 0;
  #questions = new Map();
  #lastReply = 0;
  #silences = 0;
  #resend = null;
  #retry = null;
  #wire = (globalThis.laffWire ??= {});
  #app = document.querySelector(`[${SOCKET_STATE}]`);
  #watcher = new MutationObserver(() => this.#followSocket());
  #dialogs = new MutationObserver(closeConnectionDialog);
  #outbox;
  #listener;

  /** Why the server did not store the outbox: its `message`, and whether it is `forbidden`. */
  fault = null;

  constructor(scope, listener) {
    this.#outbox = new Outbox(scope);
    this.#listener = listener;
    this.#wire.receive = this.#receive;
    if (this.#app) this.#watcher.observe(this.#app, { attributeFilter: [SOCKET_STATE] });
  }

  /** Actions that the server has not acknowledged, oldest first. */
  get outbox() {
    return this.#outbox.actions;
  }

  /** Whether they would outlive the tab. */
  get kept() {
    return this.#outbox.kept;
  }

  get lost() {
    return this.#closed || this.#silences >= SILENCES[this.outbox.length ? "saving" : "asking"];
  }

  /** Whether it is lost for so long, or so plainly, that an answer is not worth waiting for. */
  get timedOut() {
    return this.#closed || this.#silences >= SILENCES.asking;
  }

  /** Whether saving is taking longer than it should. */
  get stalled() {
    return this.lost || this.#silences > 0 || this.fault !== null;
  }

  /** Whether nothing awaits a reply. */
  get idle() {
    return !this.outbox.length && !this.#questions.size && !this.lost;
  }

  /** Store edits as one action, and return it. `about` says who made them, with what on screen. */
  save(edits, about) {
    const number = ++this.#count;
    const action = { key: `${this.#tab}-${number}`, number, time: Date.now(), edits, ...about };
    this.#outbox.add(action);
    this.#send();
    return action;
  }

  /** Ask a question, which is answered after all earlier edits have been tried. */
  ask(kind, given = {}) {
    return new Promise((resolve, reject) => {
      const id = `${this.#tab}-${++this.#count}`;
      this.#questions.set(id, { id, kind, given, resolve, reject });
      this.#send();
    });
  }

  /** Give up the unsaved edits. */
  discard() {
    this.#outbox.remove(this.outbox.map((action) => action.key));
    this.fault = null;
  }

  close() {
    clearTimeout(this.#resend);
    clearTimeout(this.#retry);
    this.#watcher.disconnect();
    this.#dialogs.disconnect();
    if (this.#wire.receive === this.#receive) this.#wire.receive = null;
    this.#wire = {};
  }

  get #closed() {
    return this.#app !== null && this.#app.getAttribute(SOCKET_STATE) !== "CONNECTED";
  }

  #followSocket() {
    if (this.#closed) this.#dialogs.observe(document.body, { childList: true, subtree: true });
    else this.#dialogs.disconnect();
    this.#listener.onTrouble();
  }

  #send() {
    if (this.#resend || !(this.outbox.length || this.#questions.size)) return;
    clearTimeout(this.#retry);
    if (!this.#wire.send) return;
    this.#wire.send({
      tab: this.#tab,
      number: ++this.#count,
      showing: this.#listener.view?.id ?? null,
      actions: this.outbox,
      questions: [...this.#questions.values()].map(({ id, kind, given }) => ({ id, kind, given })),
    });
    this.#resend = setTimeout(() => {
      this.#resend = null;
      this.#silences += 1;
      this.#send();
      this.#listener.onTrouble();
    }, RESEND_MS);
  }

  #receive = (reply) => {
    if (reply?.tab !== this.#tab || reply.number <= this.#lastReply) return this.#send();
    clearTimeout(this.#resend);
    [this.#lastReply, this.#resend, this.#silences] = [reply.number, null, 0];
    this.fault = reply.fault ?? null;
    this.#listener.onReply(this.#settle(reply));
    // A failing server is not asked in a tight loop.
    if (this.fault && !this.#questions.size) this.#retry = setTimeout(() => this.#send(), RESEND_MS);
    else this.#send();
  };

  /** Returns the reply without what an earlier one has said about the same actions. */
  #settle(reply) {
    const waiting = new Map(this.outbox.map((action) => [action.key, action]));
    this.#outbox.remove(reply.acknowledged);
    for (const [id, { result, error }] of Object.entries(reply.answers)) {
      const question = this.#questions.get(id);
      this.#questions.delete(id);
      if (error) question?.reject(new Error(error));
      else question?.resolve(result);
    }
    const notices = reply.notices.filter(({ key }) => waiting.has(key));
    const reversal = waiting.get(reply.undone?.key);
    const undone = reversal && { ...reply.undone, shown: Boolean(reversal.reverses) };
    return { ...reply, notices, undone };
  }
}

/** Streamlit's own dialog would take the keys, and its advice is to run Streamlit. */
function closeConnectionDialog() {
  for (const dialog of document.querySelectorAll('[role="dialog"]')) {
    if (!dialog.textContent.startsWith("Connection error")) continue;
    dialog.querySelector('button[aria-label="Close"]')?.click();
  }
}

// crypto.randomUUID is missing on plain HTTP.
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("");
}
