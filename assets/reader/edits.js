// What a person can change. Each edit is painted at once and saved behind the scenes.

import { counted } from "./dom.js";
import { moveCursor, stepDocument, whyNoStep } from "./navigation.js";
import { documentLabels, segmentLabels, spanKey, tickedLabels } from "./verdicts.js";

/** Save edits to the open document, unless they name another, as one step of undo. Returns it. */
export function saveEdits(reader, ...edits) {
  const { view, config } = reader;
  if (config.readOnly) return reader.tell(config.readOnly);
  reader.effort.beforeEdit();
  // With its quote, an edit finds its place even if the text has been amended in the meantime.
  const quoted = ({ span }) => view.segments.find((x) => span && String(x.span) === String(span));
  const whole = edits.map((edit) => ({ document: view.id, quote: quoted(edit)?.text, ...edit }));
  const seen = { [view.id]: view.state.seen };
  const step = reader.connection.save(whole, { model: view.model, user: config.user, seen });
  reader.editCount += 1;
  reader.review?.note(whole);
  reader.paint();
  return step;
}

export function judgeOnSegment(reader, action, id, segment = reader.segment) {
  saveEdits(reader, { action, span: segment.span, labels: [id] });
}

export function toggleOnSegment(reader, id, segment = reader.segment) {
  const assigned = segmentLabels(reader, segment).assigned?.includes(id);
  judgeOnSegment(reader, assigned ? "reject" : "accept", id, segment);
}

export function judgeOnDocument(reader, action, id) {
  saveEdits(reader, { action, labels: [id] });
}

export function toggleOnDocument(reader, id) {
  const { ticked } = documentLabels(reader).find((label) => label.id === id);
  judgeOnDocument(reader, ticked ? "reject" : "accept", id);
}

export function confirmSegment(reader) {
  const { proposal } = segmentLabels(reader, reader.segment);
  settleSegment(reader, proposal.length ? "confirm" : "noise", proposal);
}

export function markNoise(reader) {
  settleSegment(reader, "noise", []);
}

export function isMarkedNoise(reader) {
  const labels = reader.segment && segmentLabels(reader, reader.segment);
  return labels?.complete && !labels.accepted.length;
}

/** NOISE rejects the labels that were accepted, so taking it back accepts them again. */
export function takeBackNoise(reader) {
  const { span } = reader.segment;
  const { before } = reader.verdicts.segments[spanKey(span)];
  const { accepted: onDocument } = reader.verdicts.labels;
  const labels = (before?.accepted ?? []).filter((id) => onDocument.includes(id));
  const restored = { action: before?.complete ? "confirm" : "accept", span, labels };
  saveEdits(reader, { action: "reopen", span }, ...(labels.length ? [restored] : []));
}

function settleSegment(reader, action, labels) {
  saveEdits(reader, { action, span: reader.segment.span, labels });
  // Among the similar sentences, the next step is to apply this correction to them.
  if (reader.zone === "similar") return;
  if (reader.review?.isAtItem()) reader.review.step(1);
  else if (reader.tab !== "similar") moveCursor(reader, 1);
}

/** Replace `count` segments by `parts` at once, so that the next key acts on the new ones. */
export function saveBoundaries(reader, count, parts, ...edits) {
  const { view, cursor } = reader;
  const undo = view.segments;
  const redo = undo.toSpliced(cursor, count, ...parts.map((part) => ({ ...part, predicted: [] })));
  view.segments = redo;
  // Evidence goes by position, which has just moved.
  reader.label = null;
  reader.boundaryEdits.set(saveEdits(reader, ...edits), { view, undo, redo });
}

export function whyNoMerge({ view, cursor, segment }) {
  const next = view.segments[cursor + 1];
  if (!next) return "This is the last segment.";
  return next.span[0] !== segment.span[0] && "The title cannot be merged with the text.";
}

export function mergeWithNext(reader) {
  const [field, start, end] = reader.segment.span;
  const next = reader.view.segments[reader.cursor + 1];
  const span = [field, start, next.span[2]];
  const text = reader.segment.text + " ".repeat(next.span[1] - end) + next.text;
  saveBoundaries(reader, 2, [{ span, text }], { action: "merge", span });
}

/** Confirm the ticked labels, and return them. An empty list takes a second press. */
export function confirmDocument(reader) {
  const labels = tickedLabels(reader);
  const moment = `${reader.visit} ${reader.editCount}`;
  if (!labels.length && !reader.verdicts.labels.complete && reader.warnedAt !== moment) {
    reader.warnedAt = moment;
    reader.tell("No label is ticked. Press again to confirm that none applies.");
    return null;
  }
  saveEdits(reader, { action: "confirm", labels, ...reader.effort.take() });
  return labels;
}

export function acceptAndNext(reader) {
  const labels = confirmDocument(reader);
  if (!labels) return;
  const reason = whyNoStep(reader, 1);
  if (!reason) stepDocument(reader, 1);
  reader.tell(`Confirmed ${counted(labels.length, "label")}. ${reason ?? "Press u to undo."}`);
}
