// The Review page's way through the reader: a queue of items in place of a list of documents.
// Items are fetched in batches, each after the edits so far, so the server may reorder the rest.

import { commandButton, describeCommand, describeCommands } from "./commands.js";
import { OFFLINE } from "./connection.js";
import { button, el, refill } from "./dom.js";
import { saveEdits } from "./edits.js";
import { openDocument, prefetch, segmentAt, startLoading, whyNoDocument } from "./navigation.js";

// The page's counts are drawn again once the keys rest, since that reruns the whole page.
const RECOUNT_MS = 1500;
// Nobody is meant to finish a longer queue, so it shows no share that is done.
const FINISHABLE = 500;

const ENDINGS = {
  whole: [
    "Nothing left to review",
    "Retrain, so that the documents' labels follow your corrections too.",
  ],
  filtered: ["Nothing left with these filters", "Clear them to see the rest of the queue."],
  region: ["Nothing left in this region", "The whole queue may have more."],
};

/**
 * What an item can ask, by its `question`.
 *
 *   answer     The edit that yes ("accept") or no ("reject") makes, if it is such a question.
 *   isAbout    Whether an edit to its document, other than to its segment, settles it.
 */
const QUESTIONS = {
  segment: {},
  segmentLabel: { answer: ({ label, span }, action) => ({ action, span, labels: [label] }) },
  documentLabel: {
    answer: ({ label }, action) => ({ action, labels: [label] }),
    isAbout: ({ label }, { action, span, labels }) =>
      !span && (action === "confirm" || labels.includes(label)),
  },
};

function share(done, total) {
  return [`${done} of ${total} done`, el("progress", { value: done, max: total })];
}

function tally(reader, done) {
  const show = () => reader.askPage("go", "train");
  const link = button(".link", { title: "What your answers have taught the model" }, show, "Progress");
  return [`${done.toLocaleString("en")} done`, done > 0 && link];
}

export class ReviewQueue {
  /** Those that have been shown, and then the rest of the last batch. */
  #items = [];
  /** Past the last item once the queue is finished. */
  #position = -1;
  #settled = new Set();
  #done = 0;
  #total = 0;
  #version;
  #recount = null;
  /** The next batch, while it is being fetched ahead. */
  #ahead = null;
  /** Keys of the items that this tab has moved on from. They outlive a visit to another page. */
  #passed;

  constructor(reader, { filters, version }) {
    Object.assign(this, { reader, filters });
    this.#version = version;
    this.#passed = (globalThis.laffPassed ??= {})[reader.config.scope] ??= new Set();
  }

  get item() {
    return this.#items[this.#position];
  }

  /** Once the queue has been built anew, all that follows the current item comes from that. */
  follow(version) {
    if (version === this.#version) return;
    this.#version = version;
    this.#ahead = null;
    this.#items = this.#items.slice(0, this.#position + 1);
    if (!this.item && !this.reader.loading) this.step(1);
  }

  close() {
    clearTimeout(this.#recount);
  }

  whyNoStep(by) {
    const item = this.#items[this.#position + by];
    if (item) return whyNoDocument(this.reader, item.document);
    if (by < 0) return "This is the first item.";
    return this.reader.connection.lost ? `${OFFLINE}, so no more items can be fetched.` : null;
  }

  /** Go to the next or the previous item, or say why not. */
  step(by) {
    const reason = this.whyNoStep(by);
    if (reason) return this.reader.stopWaiting(reason);
    if (by > 0 && this.item) this.#passed.add(this.item.key);
    const item = this.#items[this.#position + by];
    if (item) this.#open(item);
    else this.#fetchBatch();
  }

  /** Whether the item is a question of yes or no, and its document is on screen. */
  asksYesOrNo() {
    const { item } = this;
    return item?.document === this.reader.view.id && "answer" in QUESTIONS[item.question];
  }

  answer(action) {
    saveEdits(this.reader, QUESTIONS[this.item.question].answer(this.item, action));
    this.step(1);
  }

  /** Count the current item as done, if one of these edits is about it. */
  note(edits) {
    const { item } = this;
    const onSegment = ({ action, span }) => span && action !== "reopen" && this.isAtItem();
    const settles = (edit) => onSegment(edit) || QUESTIONS[item.question].isAbout?.(item, edit);
    const own = edits.filter((edit) => edit.document === item?.document);
    if (own.some(settles)) this.#setSettled(item, true);
    else if (own.some(({ action }) => action === "reopen") && this.isAtItem()) {
      this.#setSettled(item, false);
    }
  }

  /** The next other document, to fetch ahead of time. */
  upcoming() {
    const later = this.#items.slice(this.#position + 1);
    return later.find((item) => item.document !== this.item?.document)?.document;
  }

  isAtItem() {
    const { view, cursor } = this.reader;
    return view.id === this.item?.document && cursor === segmentAt(view, this.item.span);
  }

  /** Go back to the item that an undo or a redo changed. Returns whether there is one. */
  returnTo(id, span, settled) {
    const isIt = (item) =>
      item.document === id &&
      (span ? String(item.span) === String(span) : QUESTIONS[item.question].isAbout);
    const matches = this.#items.filter(isIt);
    const item = matches.findLast((x) => this.#settled.has(x) !== settled) ?? matches.at(-1);
    if (!item) return false;
    this.#setSettled(item, settled);
    this.#open(item);
    return true;
  }

  /** Have the page count again, and see whether its queue is stale. */
  recountSoon() {
    clearTimeout(this.#recount);
    this.#recount = setTimeout(() => {
      const { reader } = this;
      if (reader.departed) return;
      if (reader.connection.idle) reader.askPage("recount", true);
      else this.recountSoon();
    }, RECOUNT_MS);
  }

  paintHeader() {
    const { reader } = this;
    const { view } = reader;
    const { key, kind, reason, repeats, label } = this.item ?? { reason: "Nothing left to review" };
    const away = Boolean(this.item) && !this.isAtItem();
    const answers = this.asksYesOrNo() ? describeCommands(reader, ["answerYes", "answerNo"]) : [];
    const steps = describeCommands(reader, ["previous", "next"]);
    const [done, total] = [this.#done, Math.max(this.#total, this.#done)];
    const definition = reader.definition(label);
    const shown = [key, reason, definition, view.id, away, done, total, answers, steps];
    refill(reader.header, shown, () => {
      const facts = [repeats > 1 && `${repeats} like it`, view.title, view.id].filter(Boolean);
      const term = definition && el("b", {}, `${reader.name(label)}: `);
      return [
        el(
          ".heading",
          {},
          el("h1.reason", { title: reason }, reason),
          el("p.facts", {}, kind && el("span.tag", {}, kind), facts.join(" · ")),
          definition && el("p.definition", { title: definition }, term, definition),
        ),
        el(
          "nav",
          {},
          away && button(".quiet", {}, () => this.#open(this.item), "Back to it"),
          answers.map((answer) => commandButton(reader, ".plain", answer)),
          el(".place", {}, total > FINISHABLE ? tally(reader, done) : share(done, total)),
          steps.map((step) => commandButton(reader, ".quiet", step, { keyShown: false })),
        ),
      ];
    });
  }

  #setSettled(item, settled) {
    if (this.#settled.has(item) === settled) return;
    this.#done += settled ? 1 : -1;
    if (settled) this.#settled.add(item);
    else this.#settled.delete(item);
    this.recountSoon();
  }

  /** It becomes the current item only once it is on screen. */
  #open(item) {
    const { reader } = this;
    const onShow = () => {
      if (!this.#items.includes(item)) this.#items.push(item);
      this.#position = this.#items.indexOf(item);
      reader.zone = "segments";
      // A chosen label has keys that act on the whole document, which would undo other answers.
      reader.label = item.question === "segment" ? null : item.label;
      if (item === this.#items.at(-1)) this.#fetchAhead();
    };
    // An item whose document has gone must not block the way.
    const onFail = () => {
      const at = this.#items.indexOf(item);
      this.#passed.add(item.key);
      if (at >= 0 && at !== this.#position) this.#items.splice(at, 1);
      if (at >= 0 && at < this.#position) this.#position -= 1;
    };
    openDocument(reader, item.document, { span: item.span, onShow, onFail });
  }

  #askForBatch(...alsoSkipped) {
    const skip = [...this.#passed, ...alsoSkipped];
    return this.reader.connection.ask("review", { ...this.filters, skip });
  }

  /** Fetch the next batch while the last item is being read. */
  async #fetchAhead() {
    if (this.#ahead) return;
    const { reader } = this;
    const { editCount } = reader;
    // A failure is reported if the person goes on, since the batch is then asked for again.
    const asked = (this.#ahead = this.#askForBatch(this.item.key).catch(() => null));
    const batch = await asked;
    if (asked !== this.#ahead || reader.review !== this) return;
    this.#ahead = null;
    if (!batch?.items.length) return;
    // The server's counts may or may not include later edits.
    if (editCount === reader.editCount) [this.#done, this.#total] = [batch.done, batch.total];
    this.#items.push(...batch.items);
    prefetch(reader);
  }

  async #fetchBatch() {
    const { reader } = this;
    const isCurrent = startLoading(reader);
    await this.#ahead;
    if (!isCurrent()) return;
    const fetched = this.#items[this.#position + 1];
    if (fetched) return this.#open(fetched);
    let batch;
    try {
      batch = await this.#askForBatch();
    } catch (error) {
      return isCurrent() && reader.fail(error.message);
    }
    if (!isCurrent()) return;
    [this.#done, this.#total] = [batch.done, batch.total];
    this.#items.push(...batch.items);
    if (batch.items.length) this.#open(batch.items[0]);
    else this.#finish(batch.skipped);
  }

  #finish(anySkipped) {
    const { reader } = this;
    this.#position = this.#items.length;
    const { reasons, label, region } = this.filters;
    const filtered = reasons.length > 0 || label !== null;
    const [heading, advice] = ENDINGS[region ? "region" : filtered ? "filtered" : "whole"];
    const again = () => {
      this.#passed.clear();
      this.#fetchBatch();
    };
    const train = () => reader.askPage("go", "train");
    reader.showBlank(heading, advice, () => [
      this.#items.length > 0 && commandButton(reader, ".plain", describeCommand(reader, "previous")),
      anySkipped && button(".plain", {}, again, "Show the skipped segments again"),
      !region && !filtered && button(".primary", {}, train, "Go to Train"),
    ]);
  }
}
