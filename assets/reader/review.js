// The Review page's way through the reader: a queue of segments in place of a list of documents.

import { button, el, keycap, refill } from "./dom.js";
import { judgeChosenLabel } from "./edits.js";
import { openDocument, segmentAt } from "./navigation.js";

export class ReviewQueue {
  #position = 0;
  #finished = false;
  #settled = new Set();

  constructor({ signature, items, done, left }) {
    Object.assign(this, { signature, items, done, left });
  }

  /** Count the current item as done, if one of these edits is about it. */
  note(reader, edits) {
    const { aboutDocument, document: id, label } = this.item;
    const settles = ({ span, labels }) =>
      span ? this.isAt(reader) : aboutDocument && labels?.includes(label);
    if (edits.some((edit) => edit.document === id && settles(edit))) this.#settled.add(this.item);
  }

  get item() {
    return this.items[this.#position];
  }

  open(reader) {
    const { document: id, span, label } = this.item;
    Object.assign(reader, { zone: "segments", label: null });
    openDocument(reader, id, { span, label });
  }

  /** Past the last item, the page is asked for the next batch. */
  step(reader, by) {
    if (this.items[this.#position + by]) {
      this.#position += by;
      this.open(reader);
    } else if (by < 0) {
      reader.tell("This is the first segment of this batch.");
    } else if (!this.#finished) {
      this.#finished = true;
      // The answer comes after all edits are stored, so the next batch leaves them out.
      reader.connection.ask("status").then(() => reader.askPage("more", true), reader.complain);
    }
    return true;
  }

  /** The next other document, to fetch ahead of time. */
  upcoming() {
    const later = this.items.slice(this.#position);
    return later.find((item) => item.document !== this.item.document)?.document;
  }

  isAt({ view, cursor }) {
    return view.id === this.item.document && cursor === segmentAt(view, this.item.span);
  }

  /** Go back to the item that an undo changed. Returns whether this batch has it. */
  returnTo(reader, id, span, undoing) {
    const isIt = (item) =>
      item.document === id && (span ? String(item.span) === String(span) : item.aboutDocument);
    if (!this.items.some(isIt)) return false;
    this.#position = this.items.findIndex(isIt);
    if (undoing) this.#settled.delete(this.item);
    else this.#settled.add(this.item);
    this.open(reader);
    return true;
  }

  paintHeader(reader) {
    const { view } = reader;
    const { kind, reason, repeats, aboutDocument } = this.item;
    const [done, total] = [this.done + this.#settled.size, this.done + this.left];
    const away = !reader.loading && !this.isAt(reader);
    const asking = aboutDocument && (reader.loading || view.id === this.item.document);
    refill(reader.header, [this.signature, this.#position, view.id, away, done], () => {
      const facts = [repeats > 1 && `${repeats} like it`, view.id, view.title].filter(Boolean);
      const judge = (action, text, key) => {
        const press = () => reader.loading || judgeChosenLabel(reader, action, this.item.label);
        return button(".plain.editing", {}, press, text, keycap(key));
      };
      const figures = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} done`;
      return [
        el(
          ".heading",
          {},
          el("h1.reason", { title: reason }, reason),
          el("p.facts", {}, el("span.tag", {}, kind), facts.join(" · ")),
        ),
        el(
          "nav",
          {},
          away && button(".quiet", {}, () => this.open(reader), "Back to it"),
          asking && [judge("accept", "Applies", "y"), judge("reject", "Does not", "d")],
          el(".place", {}, figures, el("progress", { value: done, max: total })),
          button(".quiet", { title: "Key p" }, () => this.step(reader, -1), "‹ Previous"),
          button(".quiet", { title: "Key n" }, () => this.step(reader, 1), "Next ›"),
        ),
      ];
    });
  }
}
