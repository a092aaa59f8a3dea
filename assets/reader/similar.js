// The current segment's neighbours, and applying its correction to the ticked ones.

import { commandButton, describeCommands } from "./commands.js";
import { OFFLINE } from "./connection.js";
import { button, counted, el, keycap, refill, scoreText } from "./dom.js";
import { saveEdits } from "./edits.js";
import { enterZone, openDocument } from "./navigation.js";
import { segmentLabels, spanKey } from "./verdicts.js";

const CURSOR_PAUSE_MS = 150;
const INDEX_POLL_MS = 2000;
const FIRST_NEIGHBOURS = 20;
const MORE_NEIGHBOURS = 500;
// Sentences this close start out ticked.
const NEAR_IDENTICAL = 0.98;

export class SimilarTab {
  #list = el(".neighbours");
  #bar = el(".apply.editing");
  node = el(".similar", {}, this.#list, this.#bar);
  #subject = null;
  #limit = FIRST_NEIGHBOURS;
  #answer = null;
  #ticked = new Set();
  #timer = null;

  constructor(reader) {
    this.reader = reader;
  }

  /** Whether the neighbours are on their way. */
  get loading() {
    const { segment, connection } = this.reader;
    return Boolean(segment) && !this.#answer && !connection.timedOut;
  }

  get ticked() {
    return this.#ticked.size;
  }

  get allTicked() {
    return this.ticked > 0 && this.ticked === this.#answer.neighbours.length;
  }

  paint() {
    const { view, segment } = this.reader;
    if (!segment) return;
    const subject = JSON.stringify([view.id, view.model, spanKey(segment.span)]);
    if (subject !== this.#subject) {
      [this.#subject, this.#answer, this.#limit] = [subject, null, FIRST_NEIGHBOURS];
      this.#ticked = new Set();
      this.#fetchAfter(CURSOR_PAUSE_MS);
    }
    const ticked = [...this.#ticked];
    refill(this.#list, [this.#answer, ticked, this.loading], () => this.#rows());
    const labels = segmentLabels(this.reader, segment);
    const commands = describeCommands(this.reader, ["tickAllSimilar", "applyToSimilar"]);
    const any = this.#answer?.neighbours.length > 0;
    refill(this.#bar, [labels, commands, any], () => any && this.#controls(labels, commands));
  }

  toggle(position) {
    if (!this.#answer?.neighbours[position]) return;
    if (!this.#ticked.delete(position)) this.#ticked.add(position);
    enterZone(this.reader, "similar");
  }

  toggleAll() {
    const all = [...(this.#answer?.neighbours.keys() ?? [])];
    this.#ticked = new Set(this.#ticked.size === all.length ? [] : all);
    enterZone(this.reader, "similar");
  }

  whyNoApply() {
    const { reader } = this;
    const changes = correctionEdits(segmentLabels(reader, reader.segment));
    if (!changes.length) return "Correct or confirm this segment first.";
    return !this.ticked && "Tick the sentences to correct first.";
  }

  /** Give the ticked sentences this segment's correction, as one step of undo. */
  apply() {
    const { reader } = this;
    const changes = correctionEdits(segmentLabels(reader, reader.segment));
    const targets = [...this.#ticked].map((position) => this.#answer.neighbours[position]);
    const edits = targets.flatMap(({ document: id, span, text: quote }) =>
      changes.map((change) => ({ ...change, document: id, span, quote })),
    );
    this.#ticked = new Set();
    reader.zone = "segments";
    saveEdits(reader, ...edits);
    reader.tell(`Applied to ${counted(targets.length, "sentence")}. Press u to undo them all.`);
    this.reload();
  }

  /** Fetch the same neighbours again, to show their corrections as they now are. */
  reload() {
    if (this.reader.tab === "similar") this.#fetchAfter(0);
    else this.#subject = null;
  }

  #fetchAfter(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const { view, segment, connection } = this.reader;
      if (!segment) return (this.#subject = null);
      const subject = this.#subject;
      const given = { id: view.id, span: segment.span, limit: this.#limit };
      const answer = await connection
        .ask("similar", given)
        .catch((error) => ({ neighbours: [], note: error.message }));
      if (subject !== this.#subject) return;
      const seen = this.#answer?.neighbours.length ?? 0;
      answer.neighbours.forEach(({ similarity, correction, trains }, position) => {
        const likely = similarity >= NEAR_IDENTICAL && trains && !correction;
        if (position >= seen && likely) this.#ticked.add(position);
      });
      this.#answer = answer;
      if (answer.waiting && this.reader.tab === "similar") this.#fetchAfter(INDEX_POLL_MS);
      else if (answer.waiting) this.#subject = null;
      this.reader.paint();
    }, delay);
  }

  #rows() {
    if (!this.#answer) return el("p.hint", {}, this.loading ? "Looking…" : `${OFFLINE}.`);
    const { neighbours, note } = this.#answer;
    if (!neighbours.length) return el("p.hint", {}, note ?? "No other sentence is like this one.");
    const more = () => {
      this.#limit = MORE_NEIGHBOURS;
      this.#fetchAfter(0);
    };
    return [
      note && el("p.hint", {}, note),
      neighbours.map((neighbour, position) => this.#row(neighbour, position)),
      neighbours.length === FIRST_NEIGHBOURS && button(".link.more", {}, more, "Show more"),
    ];
  }

  #row({ document: id, span, text, similarity, correction, trains }, position) {
    const ticked = this.#ticked.has(position);
    const toggle = () => this.toggle(position);
    const tick = { role: "checkbox", "aria-checked": String(ticked), "aria-label": text };
    const open = () => openDocument(this.reader, id, { span });
    return el(
      ".neighbour",
      { onclick: toggle },
      el("span.digit.editing", {}, position < 9 && keycap(position + 1)),
      button(".tick.editing", tick, toggle, ticked && "✓"),
      el("span.text", { dir: "auto", title: text }, text),
      correction && el("span.tag.corrected", { title: correction }, `${correction} ✎`),
      !trains && el("span.tag", { title: "Corrections here never reach a model" }, "held out"),
      button(".link", { title: "Open this document" }, open, id),
      el("span.score", { title: "Similarity" }, scoreText(similarity)),
    );
  }

  #controls(labels, [tickAll, apply]) {
    const words = correctionEdits(labels).map(({ action, labels: ids }) => {
      const names = ids.map(this.reader.name).join(", ");
      return { noise: "NOISE", reject: `not ${names}` }[action] ?? names;
    });
    return [
      commandButton(this.reader, ".plain", tickAll),
      el("span.hint", {}, words.join("; ") || "Correct or confirm this segment to apply it here."),
      commandButton(this.reader, ".primary", apply),
    ];
  }
}

function correctionEdits({ accepted, rejected, complete }) {
  if (complete) return [{ action: accepted.length ? "confirm" : "noise", labels: accepted }];
  return [
    ...accepted.map((id) => ({ action: "accept", labels: [id] })),
    ...rejected.map((id) => ({ action: "reject", labels: [id] })),
  ];
}
