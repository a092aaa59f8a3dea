// What a person must not miss: a lost connection, edits that are not saved, and others' edits.

import { OFFLINE } from "./connection.js";
import { button, counted, el, keycap, refill } from "./dom.js";
import { openDocument } from "./navigation.js";

const SHOWN_ALERTS = 2;

export class Alerts {
  node = el(".alerts", { role: "alert" });
  /** They stay until they are dismissed, also after the person has gone to another document. */
  #notices = [];

  constructor(reader) {
    this.reader = reader;
  }

  /** A later word on the same place takes the place of the earlier. */
  add(notice) {
    const about = ({ kind, document: id, span, message }) =>
      String(kind === "refusal" ? message : [kind, id, span]);
    this.#notices = [...this.#notices.filter((x) => about(x) !== about(notice)), notice];
  }

  get any() {
    return this.#notices.length > 0;
  }

  /** Take away those that are on screen. */
  dismiss(notices = this.#notices.slice(0, SHOWN_ALERTS)) {
    this.#notices = this.#notices.filter((notice) => !notices.includes(notice));
    this.paint();
  }

  paint() {
    const { connection, view } = this.reader;
    const trouble = troubleOf(connection);
    const shown = this.#notices.slice(0, SHOWN_ALERTS);
    const more = this.#notices.length - shown.length;
    refill(this.node, [trouble, shown, more, shown.length && view?.id], () => [
      trouble && this.#troubleRow(trouble),
      shown.map((notice) => this.#noticeRow(notice)),
      more > 0 && el("p.hint", {}, `and ${more} more`),
    ]);
  }

  #troubleRow({ heading, text, forbidden }) {
    const discard = () => {
      this.reader.connection.discard();
      this.reader.paint();
    };
    return el(
      "p.alert.trouble",
      {},
      el("span", {}, el("b", {}, heading), " ", text),
      forbidden && button(".plain", {}, discard, "Discard"),
    );
  }

  #noticeRow(notice) {
    const { kind, heading, message, document: id, span } = notice;
    const elsewhere = id && id !== this.reader.view?.id;
    const show = () => openDocument(this.reader, id, { span });
    return el(
      `p.alert.${kind}`,
      {},
      el("span", {}, el("b", {}, heading, elsewhere && ` (${id})`, "."), " ", message),
      (elsewhere || span) && button(".plain", {}, show, "Show"),
      button(".plain", {}, () => this.dismiss([notice]), "Dismiss", keycap("Esc")),
    );
  }
}

function troubleOf({ lost, fault, outbox, kept }) {
  const count = outbox.length;
  if (!lost && !(fault && count)) return null;
  const edits = `${counted(count, "edit")} ${count === 1 ? "is" : "are"} not saved`;
  const place = kept ? "kept in this browser" : "kept only while this tab is open";
  const fate = `${count ? "Unsaved" : "New"} edits are ${place}, and sent`;
  if (lost) {
    const state = count ? `${edits}.` : "All of your edits are saved.";
    return { heading: `${OFFLINE}.`, text: `${state} ${fate} when it is back.` };
  }
  const { message, forbidden } = fault;
  const text = `${message} ${fate} ${forbidden ? "once you may make them" : "until that works"}.`;
  return { heading: `${edits}.`, text, forbidden };
}
