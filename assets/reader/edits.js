// What a person can change. Each edit is painted at once and saved behind the scenes.

import { counted } from "./dom.js";
import { moveCursor, stepDocument } from "./navigation.js";
import { documentLabels, numberedLabels, segmentLabels } from "./verdicts.js";

/** Save edits to the open document, unless they name another, as one step of undo. */
export function saveEdits(reader, ...edits) {
  const { view, config } = reader;
  if (config.readOnly) return reader.tell(config.readOnly);
  // With its quote, an edit finds its place even if the text has been amended in the meantime.
  const quoted = ({ span }) => view.segments.find((x) => span && String(x.span) === String(span));
  const whole = edits.map((edit) => ({ document: view.id, quote: quoted(edit)?.text, ...edit }));
  const seen = { [view.id]: view.state.seen };
  reader.connection.save(whole, { model: view.model, user: config.user, seen });
  reader.editCount += 1;
  reader.review?.note(reader, whole);
  reader.paint();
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

/** Accept or reject the label whose evidence is shown. If Review asked just that, move on. */
export function judgeChosenLabel(reader, action, id = reader.label) {
  if (id === null) return reader.tell("Choose one of the document's labels first, with l.");
  judgeOnDocument(reader, action, id);
  const item = reader.review?.item;
  if (item?.aboutDocument && item.label === id) stepDocument(reader, 1);
}

export function toggleOnDocument(reader, id) {
  const { ticked } = documentLabels(reader).find((label) => label.id === id);
  judgeOnDocument(reader, ticked ? "reject" : "accept", id);
}

/** Toggle, or reject outright, the label at a position in whichever list has the keys. */
export function pressDigit(reader, position, rejecting) {
  if (reader.zone === "labels") {
    const id = documentLabels(reader)[position]?.id;
    if (id === undefined) return;
    if (rejecting) judgeOnDocument(reader, "reject", id);
    else toggleOnDocument(reader, id);
  } else if (reader.segment) {
    const id = numberedLabels(reader, reader.segment)[position];
    if (id === undefined) return;
    if (rejecting) judgeOnSegment(reader, "reject", id);
    else toggleOnSegment(reader, id);
  }
}

export function confirmSegment(reader) {
  const { proposal } = segmentLabels(reader, reader.segment);
  settleSegment(reader, proposal.length ? "confirm" : "noise", proposal);
}

/** Mark the segment as NOISE, or take that back. */
export function toggleNoise(reader) {
  const { complete, accepted } = segmentLabels(reader, reader.segment);
  const { span } = reader.segment;
  if (complete && !accepted.length) saveEdits(reader, { action: "reopen", span });
  else settleSegment(reader, "noise", []);
}

function settleSegment(reader, action, labels) {
  saveEdits(reader, { action, span: reader.segment.span, labels });
  // With the similar sentences open, the next step is to apply this correction to them.
  if (reader.tab === "similar") return;
  if (reader.review?.isAt(reader)) stepDocument(reader, 1);
  else moveCursor(reader, 1);
}

/** Show new boundaries at once, so that the next key acts on them and not on the old ones. */
export function reshape(reader, count, parts) {
  const { view, cursor } = reader;
  const segments = parts.map((part) => ({ ...part, predicted: [] }));
  view.segments = view.segments.toSpliced(cursor, count, ...segments);
  // Evidence goes by position, which has just moved.
  reader.label = null;
}

export function mergeWithNext(reader) {
  const { span, text } = reader.segment;
  const [field, start, end] = span;
  const next = reader.view.segments[reader.cursor + 1];
  if (next?.span[0] === field) {
    const merged = [field, start, next.span[2]];
    reshape(reader, 2, [{ span: merged, text: text + " ".repeat(next.span[1] - end) + next.text }]);
    saveEdits(reader, { action: "merge", span: merged });
  } else {
    reader.tell(next ? "The title cannot be merged with the text." : "This is the last segment.");
  }
}

/** Confirm the ticked labels, and return them. An empty list takes a second press. */
export function confirmDocument(reader) {
  const labels = documentLabels(reader)
    .filter((label) => label.ticked)
    .map((label) => label.id);
  const moment = `${reader.visit} ${reader.editCount}`;
  if (!labels.length && !reader.verdicts.labels.complete && reader.warnedAt !== moment) {
    reader.warnedAt = moment;
    reader.tell("No label is ticked. Press again to confirm that none applies.");
    return null;
  }
  saveEdits(reader, { action: "confirm", labels });
  return labels;
}

export function acceptAndNext(reader) {
  const labels = confirmDocument(reader);
  if (!labels) return;
  const done = `Confirmed ${counted(labels.length, "label")}.`;
  const moved = stepDocument(reader, 1);
  reader.tell(moved ? `${done} Press u to undo.` : `${done} That was the last document here.`);
}

/** Undo or redo this person's last step, in whichever document it was. */
export function stepHistory(reader, action) {
  saveEdits(reader, { action, document: "" });
}
