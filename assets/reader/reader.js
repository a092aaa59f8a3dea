// The reader's state, and the one place where it is painted and where replies change it.

import { Alerts } from "./alerts.js";
import { commandButton, describeCommand } from "./commands.js";
import { Connection, OFFLINE } from "./connection.js";
import { el, fill, openDialog } from "./dom.js";
import { Drawer } from "./drawer.js";
import { Effort } from "./effort.js";
import { paintFields, paintHeader, paintNotices, paintTools } from "./header.js";
import { Keyboard } from "./keyboard.js";
import { LabelPane } from "./labels.js";
import {
  followAddress,
  openAfresh,
  openDocument,
  predictAgain,
  refreshSoon,
  segmentAt,
  writeAddress,
} from "./navigation.js";
import { Relatives } from "./relatives.js";
import { ReviewQueue } from "./review.js";
import { SegmentPane } from "./segments.js";
import { stored } from "./storage.js";
import { TrainingPane } from "./training.js";
import { awaitsReversal, showReversal } from "./undo.js";
import { currentVerdicts } from "./verdicts.js";

const TOAST_MS = 3000;
const ADDRESS_MS = 150;

const HINT_LENGTH = 400;

export class Reader {
  /** The open document as the server last described it, and others kept for a quick return. */
  view = null;
  views = new Map();
  /** The document that is being fetched ahead. */
  ahead = null;
  options = { queue: null, assignee: null, order: null, strategy: null, rare: null, more: null };
  verdicts = null;
  names = new Map();
  definitions = new Map();
  renames = 0;
  /** Which list the keys act on: "segments", "labels" or "similar". */
  zone = "segments";
  cursor = 0;
  /** The label whose evidence is shown. */
  label = null;
  tab = stored("laff:tab", null);
  folded = stored("laff:folded", false);
  /** The order of each segment's labels and of the document's, fixed while they are on screen. */
  digits = new Map();
  listed = [];
  /** For each unsaved split or merge, the segments to show if it is undone or redone. */
  boundaryEdits = new WeakMap();
  loading = false;
  /** Counters that tell a late answer from a current one. */
  visit = 0;
  editCount = 0;
  warnedAt = null;
  refreshTimer = null;
  review = null;

  #stamp = 0;
  #arrival = null;
  #toastTimer = null;
  #addressTimer = null;
  #life = new AbortController();

  constructor(config) {
    this.config = config;
    this.connection = new Connection(config.scope, this);
    // Before the keyboard, which keeps the keys that it takes from later listeners.
    this.effort = new Effort(this, this.#life.signal);
    this.keyboard = new Keyboard(this, this.#life.signal);
    this.segmentPane = new SegmentPane(this);
    this.relatives = new Relatives(this);
    this.labelPane = new LabelPane(this);
    this.trainingPane = new TrainingPane(this);
    this.drawer = new Drawer(this);
    this.alerts = new Alerts(this);
    this.header = el("header");
    this.fields = el(".fields");
    this.notices = el(".notices");
    this.tools = el(".tools", { role: "group", "aria-label": "Tools" });
    this.toast = el(".toast", { role: "status" });
    this.blank = el(".blank", {}, el("p.hint", {}, "Opening…"));
    const { foldNote, node: segments } = this.segmentPane;
    const text = el("section.document", {}, foldNote, segments, this.tools);
    const side = el("aside", {}, this.labelPane.node, this.trainingPane.node);
    const panes = el(".panes", {}, text, side);
    const page = [this.header, this.fields, this.alerts.node, this.notices, panes, this.drawer.node];
    const messages = el(".messages", {}, this.toast, this.keyboard.node);
    const properties = { tabindex: -1, "data-page": config.page };
    this.root = el(".reader.empty", properties, page, this.blank, messages);
    this.#listen();
  }

  get segment() {
    return this.view?.segments[this.cursor];
  }

  /** Whether what is on screen is about to be replaced, so that keys have to wait. */
  get busy() {
    const { outbox, timedOut, fault } = this.connection;
    return this.loading || (awaitsReversal(outbox) && !timedOut && !fault);
  }

  /** Streamlit leaves a page on screen for a moment after the person has gone to another. */
  get departed() {
    const project = new URLSearchParams(location.search).get("project") ?? this.config.project;
    return !location.pathname.endsWith(`/${this.config.page}`) || project !== this.config.project;
  }

  name = (id) => this.names.get(id) ?? id;

  definition = (id) => this.definitions.get(id) ?? "";

  /** A tooltip about a label: these words, its id, and the start of its definition. */
  labelHint(id, words) {
    const text = this.definition(id);
    const start = text.length > HINT_LENGTH ? `${text.slice(0, HINT_LENGTH)}…` : text;
    return [`${words} · id ${id}`, start].filter(Boolean).join("\n\n");
  }

  /** Take the page's data, and the function that asks the page for a dialog or another page. */
  update(config, askPage) {
    Object.assign(this, { config, askPage });
    this.fitWindow();
    const { arrival, review } = config;
    if (review) {
      const same = JSON.stringify(this.review?.filters) === JSON.stringify(review.filters);
      if (same) return this.review.follow(review.version);
      this.review?.close();
      this.review = new ReviewQueue(this, review);
      // The item of the old queue must not take keys, even if the new one cannot be fetched.
      this.showBlank("", "Opening…");
      this.review.step(1);
    } else if (arrival && arrival.key !== this.#arrival) {
      this.#arrival = arrival.key;
      openAfresh(this, arrival.document);
    } else if (!this.visit) {
      followAddress(this);
    }
  }

  close() {
    this.#life.abort();
    this.connection.close();
    this.trainingPane.close();
    this.review?.close();
    clearTimeout(this.#addressTimer);
    this.root.remove();
  }

  /** Take the focus, unless the person is typing in the page. */
  focus() {
    if (document.activeElement?.matches("input, textarea")) return;
    this.root.focus({ preventScroll: true });
  }

  /** Put a view on screen. A newer view of the same document keeps the person's place. */
  show(view) {
    const before = this.view;
    const same = before?.id === view.id;
    if (same && this.segment) this.cursor = segmentAt(view, this.segment.span);
    if (!same || before.model !== view.model) this.digits = new Map();
    const order = (one) => JSON.stringify([one.id, one.model, one.strategy, one.rare, one.more]);
    if (!before || order(before) !== order(view)) this.listed = [];
    view.stamp = ++this.#stamp;
    this.#learnNames(view.names);
    this.#learnDefinitions(view);
    Object.assign(this, { view, loading: false });
    this.options.queue ??= view.queue;
  }

  /** Put a message in the document's place. `actions` builds its buttons. */
  showBlank(heading, advice, actions = () => []) {
    Object.assign(this, { view: null, loading: false });
    delete this.root.dataset.document;
    const texts = [heading && el("h2", {}, heading), advice && el("p.hint", {}, advice)];
    fill(this.blank, texts, el(".actions", {}, actions()));
    this.paint();
  }

  paint() {
    const { view, root } = this;
    this.effort.tick();
    // Waiting keys go on once whoever is painting has finished.
    queueMicrotask(() => this.keyboard.drain());
    root.classList.toggle("loading", this.loading);
    root.classList.toggle("empty", !view);
    root.classList.toggle("read-only", Boolean(this.config.readOnly));
    this.alerts.paint();
    if (!view) return;
    this.verdicts = currentVerdicts(view, this.connection.outbox);
    Object.assign(root.dataset, { document: view.id, zone: this.zone, tab: this.tab ?? "" });
    paintHeader(this);
    paintFields(this);
    paintNotices(this);
    paintTools(this);
    this.segmentPane.paint();
    this.labelPane.paint();
    this.trainingPane.paint();
    this.drawer.paint();
    this.#keepAddress();
  }

  tell(message, kind = "") {
    clearTimeout(this.#toastTimer);
    fill(this.toast, el("p", { classes: [kind] }, message));
    this.#toastTimer = setTimeout(() => fill(this.toast), kind ? 4 * TOAST_MS : TOAST_MS);
  }

  complain = (error) => this.tell(error.message, "error");

  /** Give up what is loading, and the keys that waited for it. What is on screen stays. */
  stopWaiting(reason, kind = "") {
    if (this.loading && this.view) {
      this.visit += 1;
      this.loading = false;
    }
    this.tell(`${reason} ${this.keyboard.clear()}`.trim(), kind);
    this.paint();
  }

  /** A document could not be opened. The one on screen, if any, stays. */
  fail(message) {
    if (this.view) return this.stopWaiting(message, "error");
    this.keyboard.clear();
    const way = describeCommand(this, this.review ? "next" : "open");
    this.showBlank(message, "", () => commandButton(this, ".primary", { ...way, label: way.help }));
  }

  onTrouble() {
    const { timedOut } = this.connection;
    if (timedOut && this.loading && this.view) {
      this.stopWaiting(`${OFFLINE}, so no other document can be opened.`);
    } else if (timedOut && this.keyboard.waiting) this.stopWaiting(`${OFFLINE}.`);
    openDialog(this)?.onTrouble?.();
    this.paint();
  }

  onReply({ states, names, undone, notices, status, fault }) {
    this.#learnNames(names);
    for (const [id, state] of Object.entries(states)) this.#takeState(id, state, Boolean(undone));
    if (this.trainingPane.take(status)) {
      predictAgain(this);
      this.review?.recountSoon();
    }
    for (const notice of notices) this.alerts.add(notice);
    if (undone && !undone.shown) {
      this.editCount += 1;
      showReversal(this, undone);
    }
    if (fault && this.keyboard.waiting && awaitsReversal(this.connection.outbox)) {
      this.stopWaiting("The undo is not stored yet.");
    }
    openDialog(this)?.onTrouble?.();
    this.paint();
  }

  /** Fill the window below whatever the page has put above the reader. */
  fitWindow() {
    const scrolled = document.querySelector('[data-testid="stMain"]')?.scrollTop ?? 0;
    this.root.style.setProperty("--top", `${this.root.getBoundingClientRect().top + scrolled}px`);
  }

  #learnDefinitions({ names, definitions }) {
    for (const id of Object.keys(names)) {
      this.definitions.set(id, Object.hasOwn(definitions, id) ? definitions[id] : "");
    }
  }

  #learnNames(names) {
    for (const [id, name] of Object.entries(names)) {
      if (this.names.has(id) && this.names.get(id) !== name) this.renames += 1;
      this.names.set(id, name);
    }
  }

  /** `state` is null unless the document was on screen when the request left. */
  #takeState(id, state, reversed) {
    const { view } = this;
    if (this.views.get(id) !== view) this.views.delete(id);
    if (id !== view?.id) return;
    const moved = state?.layout !== view.state.layout;
    if (state) view.state = state;
    if (state && !(moved && reversed)) return refreshSoon(this, moved ? 0 : undefined);
    // The screen no longer shows what is stored, so keys wait until it does.
    this.views.delete(id);
    if (!this.loading) openDocument(this, id);
  }

  /** Browsers limit how often the address may change, so a held key changes it once. */
  #keepAddress() {
    clearTimeout(this.#addressTimer);
    if (this.loading || this.review) return;
    if (new URLSearchParams(location.search).get("document") !== this.view.id) writeAddress(this);
    else this.#addressTimer = setTimeout(() => this.view && writeAddress(this), ADDRESS_MS);
  }

  #listen() {
    const { signal } = this.#life;
    const resizing = new ResizeObserver(() => requestAnimationFrame(() => this.fitWindow()));
    resizing.observe(this.header);
    // What the page has above the reader can change its height while it is being redrawn.
    resizing.observe(document.querySelector('[data-testid="stMainBlockContainer"]'));
    signal.addEventListener("abort", () => resizing.disconnect());
    const goBack = () => this.review || this.departed || followAddress(this);
    addEventListener("popstate", goBack, { signal });
    addEventListener("pointerover", (event) => this.drawer.linkHeatmap(event.target), { signal });
    // A click leaves no control focused, here or in the page, so the keys go on working.
    this.root.addEventListener("mousedown", (event) => {
      if (!event.target.closest("button") || event.target.closest("dialog")) return;
      event.preventDefault();
      this.root.focus({ preventScroll: true });
    });
  }
}
