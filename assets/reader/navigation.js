// Moving among documents, segments and labels, and keeping the address bar in step.

import { OFFLINE } from "./connection.js";
import { keep } from "./storage.js";
import { documentLabels, segmentLabels } from "./verdicts.js";

const PREFETCH_MS = 40;
// With one, a second step at once would wait for the first one's save and then for a prediction.
const DOCUMENTS_AHEAD = 2;
const REFRESH_MS = 350;
const KEPT_VIEWS = 12;

/** Hold the keys until something has loaded. Returns a test of whether it is still wanted. */
export function startLoading(reader) {
  const visit = ++reader.visit;
  reader.loading = true;
  reader.paint();
  return () => visit === reader.visit;
}

export function whyNoDocument({ connection, views, view }, id) {
  const missing = view && connection.lost && !views.has(id) && id !== view.id;
  return missing ? `${OFFLINE}, so no other document can be opened.` : null;
}

/** Open a document (null: the first one waiting) at a segment number, a span or a label. */
export async function openDocument(reader, id, { cursor, span, label, onShow, onFail } = {}) {
  const reason = whyNoDocument(reader, id);
  if (reason) return reader.stopWaiting(reason);
  let view = reader.views.get(id);
  if (reader.connection.lost && id === reader.view?.id) view = reader.view;
  if (!view) {
    const isCurrent = startLoading(reader);
    try {
      view = await (underWay(reader, id) ?? fetchView(reader, id));
    } catch (error) {
      if (!isCurrent()) return;
      onFail?.();
      return reader.fail(error.message);
    }
    if (!isCurrent()) return;
  }
  const visit = ++reader.visit;
  const arriving = view.id !== reader.view?.id;
  reader.show(view);
  // With no suggestions, or with two lists to settle, the work is on the document's own labels.
  const zone = view.blind || view.queue === "differences" ? "labels" : "segments";
  if (arriving) Object.assign(reader, { cursor: 0, label: null, zone });
  if (label) reader.label = label;
  onShow?.();
  if (span) reader.cursor = segmentAt(view, span);
  else if (cursor >= 0) reader.cursor = Math.min(cursor, Math.max(view.segments.length - 1, 0));
  else if (label) reader.cursor = evidenceSegments(reader)[0] ?? 0;
  reader.paint();
  reader.segmentPane.reveal("center");

  if (view.editCount !== reader.editCount) refreshSoon(reader);
  setTimeout(() => visit === reader.visit && prefetch(reader), PREFETCH_MS);
}

async function fetchView(reader, id) {
  const { editCount, views } = reader;
  const view = await reader.connection.ask("document", { id, ...reader.options });
  view.editCount = editCount;
  // If the options changed meanwhile, `views` is no longer the reader's, and this one is dropped.
  views.delete(view.id);
  views.set(view.id, view);
  if (views.size > KEPT_VIEWS) views.delete(views.keys().next().value);
  return view;
}

/** Fetch the coming documents one by one, so that an edit never waits behind more than one. */
export async function prefetch(reader) {
  const { visit, views, review } = reader;
  let id = review ? review.upcoming() : reader.view?.next;
  for (let left = review ? 1 : DOCUMENTS_AHEAD; id && left > 0; left -= 1) {
    // A failure is reported if the person goes on to open that document.
    const view = views.get(id) ?? (await fetchAhead(reader, id).catch(() => null));
    if (visit !== reader.visit || views !== reader.views) return;
    id = view?.next;
  }
}

function fetchAhead(reader, id) {
  if (!underWay(reader, id)) {
    const view = fetchView(reader, id).finally(() => {
      if (reader.ahead?.view === view) reader.ahead = null;
    });
    reader.ahead = { id, views: reader.views, view };
  }
  return reader.ahead.view;
}

/** The promise of this document's view, if it is being fetched ahead. */
function underWay({ ahead, views }, id) {
  return ahead?.id === id && ahead.views === views ? ahead.view : null;
}

/** Fetch the open document again once the keys rest, for the derived labels that edits moved. */
export function refreshSoon(reader, delay) {
  // A long document takes a while to predict, so it waits for a longer rest.
  delay ??= REFRESH_MS + reader.view.segments.length;
  clearTimeout(reader.refreshTimer);
  reader.refreshTimer = setTimeout(async () => {
    const { visit, views } = reader;
    if (!reader.view || reader.loading) return;
    const view = await fetchView(reader, reader.view.id).catch(reader.complain);
    if (!view || visit !== reader.visit || views !== reader.views) return;
    // It is out of date already, and storing that split or merge will bring another.
    const unsaved = reader.connection.outbox.flatMap((action) => action.edits);
    if (unsaved.some(({ action }) => action === "split" || action === "merge")) return;
    reader.show(view);
    reader.paint();
    prefetch(reader);
  }, delay);
}

/** Change the dial or the strategy, or note a new model: every kept prediction is then stale. */
export function predictAgain(reader, options = {}) {
  Object.assign(reader.options, options);
  reader.views = new Map();
  refreshSoon(reader, 0);
}

/** Why there is no next or previous document, or item under review, to go to. Otherwise null. */
export function whyNoStep(reader, step) {
  if (reader.review) return reader.review.whyNoStep(step);
  if (!reader.view) return "No document is open.";
  const id = step > 0 ? reader.view.next : reader.view.previous;
  if (id === null) return `This is the ${step > 0 ? "last" : "first"} document here.`;
  return whyNoDocument(reader, id);
}

export function stepDocument(reader, step) {
  if (reader.review) reader.review.step(step);
  else openDocument(reader, step > 0 ? reader.view.next : reader.view.previous);
}

export function enterZone(reader, zone) {
  reader.zone = zone;
  reader.paint();
}

export function segmentAt(view, [field, start]) {
  return Math.max(
    view.segments.findIndex(({ span }) => span[0] === field && span[2] > start),
    0,
  );
}

export function placeCursor(reader, cursor, block = "nearest") {
  reader.cursor = cursor;
  reader.paint();
  reader.segmentPane.reveal(block);
}

export function moveCursor(reader, step) {
  const { segments } = reader.view;
  let cursor = reader.cursor + step;
  const folded = (segment) => reader.folded && segmentLabels(reader, segment).noise;
  while (segments[cursor] && folded(segments[cursor])) cursor += step;
  if (segments[cursor]) placeCursor(reader, cursor);
}

/** Shade the document by a label's attention, and go to its strongest segment. */
export function chooseLabel(reader, id) {
  reader.label = id;
  placeCursor(reader, evidenceSegments(reader)[0] ?? reader.cursor, "center");
  reader.labelPane.reveal();
}

export function moveLabel(reader, step) {
  const ids = documentLabels(reader).map((label) => label.id);
  const id = ids[ids.indexOf(reader.label) + step];
  if (id !== undefined) chooseLabel(reader, id);
}

export function evidenceSegments(reader) {
  return reader.view.labels.find((label) => label.id === reader.label)?.segments ?? [];
}

export function nextEvidence(reader) {
  const cursors = evidenceSegments(reader);
  placeCursor(reader, cursors[(cursors.indexOf(reader.cursor) + 1) % cursors.length], "center");
}

export function followAddress(reader) {
  const address = new URLSearchParams(location.search);
  const id = address.get("document");
  if (reader.view && (id === null || id === reader.view.id)) return;
  const cursor = Number.parseInt(address.get("segment"), 10) - 1;
  const place = { cursor, label: address.get("label") };
  openAfresh(reader, id, place, ...["queue", "assignee", "order"].map((x) => address.get(x)));
}

/** Open a document in another list for previous and next: by default, its own split. */
export function openAfresh(reader, id, place = {}, queue = null, assignee = null, order = null) {
  Object.assign(reader.options, { queue, assignee, order });
  reader.views = new Map();
  openDocument(reader, id, place);
}

/** A new document adds one history entry; moving within it adds none. */
export function writeAddress(reader) {
  if (reader.departed) return;
  const address = new URL(location.href);
  const before = address.searchParams.get("document");
  address.searchParams.set("project", reader.config.project);
  address.searchParams.set("document", reader.view.id);
  address.searchParams.set("segment", reader.cursor + 1);
  address.searchParams.delete("label");
  const { queue, assignee, order } = reader.options;
  const list = { queue: queue === reader.view.state.split ? null : queue, assignee, order };
  for (const [name, value] of Object.entries(list)) {
    if (value === null) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  if (address.href === location.href) return;
  if (before !== null && before !== reader.view.id) history.pushState(history.state, "", address);
  else history.replaceState(history.state, "", address);
}

export function toggleFold(reader) {
  reader.folded = !reader.folded;
  keep("laff:folded", reader.folded);
  placeCursor(reader, reader.cursor, "center");
}
