// The chosen label's broader, narrower and related terms, and swapping it for one of them.

import { commandNamed } from "./commands.js";
import { button, el, keycap, scoreText } from "./dom.js";
import { saveEdits } from "./edits.js";
import { tickedLabels } from "./verdicts.js";

const SWAPS = { broader: "swapForBroader", narrower: "swapForNarrower", related: "swapForRelated" };
const RELATIVES_SHOWN = 4;

export class Relatives {
  #subject = null;
  /** By label: its terms of each kind, or null while they are being fetched. */
  #found = new Map();
  /** The label and kind whose terms are all shown. */
  #unfolded = null;

  constructor(reader) {
    this.reader = reader;
  }

  /** Those of the chosen label, or null until they have come. */
  get ofChosen() {
    const { view, label, listed } = this.reader;
    const subject = JSON.stringify([view.id, view.model, view.strategy, view.blind]);
    if (subject !== this.#subject) [this.#subject, this.#found] = [subject, new Map()];
    if (!listed.includes(label)) return null;
    // One prediction serves the whole list.
    if (!this.#found.has(label)) this.#fetch(listed.filter((id) => !this.#found.has(id)));
    return this.#found.get(label);
  }

  /** All that `rows` depends on. */
  get looks() {
    return [this.ofChosen, this.#unfolded];
  }

  get loading() {
    const { listed, label, connection } = this.reader;
    return listed.includes(label) && !this.ofChosen && !connection.lost;
  }

  whyNoSwap(kind) {
    const name = this.reader.name(this.reader.label);
    if (!this.ofChosen) return `The terms around “${name}” have not come yet.`;
    return !this.ofChosen[kind]?.length && `“${name}” has no ${kind} term.`;
  }

  /** Reject the chosen label and add this one, as one step of undo. */
  swap([id, name]) {
    const { reader } = this;
    if (reader.config.readOnly) return reader.tell(reader.config.readOnly);
    const old = reader.label;
    reader.names.set(id, name);
    if (!reader.listed.includes(id)) reader.listed.splice(reader.listed.indexOf(old) + 1, 0, id);
    reader.label = id;
    saveEdits(reader, { action: "reject", labels: [old] }, { action: "add", labels: [id] });
    reader.labelPane.reveal();
    reader.tell(`Swapped “${reader.name(old)}” for “${name}”. Press u to undo.`);
  }

  /** The card's lines. The key takes the first term of its line, and a click any other. */
  rows() {
    const { reader } = this;
    const ticked = tickedLabels(reader);
    const term = (relative, key) => {
      const [id, name, score] = relative;
      return button(
        ".link",
        { title: `Swap for “${name}” · id ${id}`, dir: "auto" },
        () => this.swap(relative),
        key && !reader.config.readOnly && keycap(key),
        el("span", {}, ticked.includes(id) && "✓ ", name),
        score !== null && el("small", {}, scoreText(score)),
      );
    };
    return Object.entries(SWAPS).flatMap(([kind, command]) => {
      const [key] = commandNamed(command).keys;
      const terms = this.ofChosen?.[kind] ?? [];
      const place = `${kind} ${reader.label}`;
      const shown = this.#unfolded === place ? terms : terms.slice(0, RELATIVES_SHOWN);
      const unfold = () => {
        this.#unfolded = place;
        reader.paint();
      };
      const rest = terms.length - shown.length;
      const more = rest > 0 && button(".link.rest", {}, unfold, `${rest} more`);
      const items = shown.map((relative, at) => term(relative, at === 0 && key));
      if (!terms.length) return [];
      return [el("dt", {}, kind), el("dd.relatives", { "data-kind": kind }, items, more)];
    });
  }

  async #fetch(labels) {
    const { view, connection, complain } = this.reader;
    const found = this.#found;
    for (const id of labels) found.set(id, null);
    const given = { id: view.id, labels, strategy: view.strategy ?? null };
    const answer = await connection.ask("relatives", given).catch(complain);
    for (const id of labels) found.set(id, answer?.[id] ?? {});
    this.reader.paint();
    if (this.reader.view && found === this.#found) this.reader.labelPane.reveal();
  }
}
