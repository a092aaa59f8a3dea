// Undo and redo. The server keeps the history, and the part of it that is still in the outbox is
// replayed here, so that undoing an unsaved edit shows at once.

import { OFFLINE } from "./connection.js";
import { counted } from "./dom.js";
import { openDocument, placeCursor, segmentAt } from "./navigation.js";

const REVERSED = { undo: "Undone", redo: "Redone" };
const QUOTED_LETTERS = 60;

/** The undo and redo stacks of the outbox. A null is a step that only the server knows. */
function stacksOf(outbox) {
  const stacks = { undo: [], redo: [], unknown: false };
  for (const step of outbox) {
    const [{ action }] = step.edits;
    if (action in REVERSED) {
      const target = stacks[action].pop() ?? null;
      stacks[action === "undo" ? "redo" : "undo"].push(target);
      stacks.unknown ||= target === null;
    } else {
      stacks.undo.push(step);
      stacks.redo = [];
    }
  }
  return stacks;
}

/** The unsaved edits that have not been undone, oldest first. */
export function standingEdits(outbox) {
  const standing = new Set(stacksOf(outbox).undo);
  return outbox.filter((step) => standing.has(step)).flatMap((step) => step.edits);
}

/** Whether an undo or a redo is under way whose effect only the server can tell. */
export const awaitsReversal = (outbox) => stacksOf(outbox).unknown;

function unsavedTarget({ connection, config }, action) {
  const step = stacksOf(connection.outbox)[action].at(-1);
  return step?.user === config.user ? step : null;
}

export function whyNoHistory(reader, action) {
  const { lost, fault } = reader.connection;
  if (!(lost || fault) || unsavedTarget(reader, action)) return null;
  const cause = lost ? OFFLINE : "Edits cannot be stored";
  return `${cause}, so only unsaved edits can be ${REVERSED[action].toLowerCase()}.`;
}

/** Undo or redo this person's last step, in whichever document it was. */
export function stepHistory(reader, action) {
  const target = unsavedTarget(reader, action);
  const about = { model: reader.view?.model ?? null, user: reader.config.user };
  reader.connection.save([{ action, document: "" }], { ...about, reverses: target?.key });
  reader.editCount += 1;
  if (target) {
    const boundaries = reader.boundaryEdits.get(target);
    if (boundaries) boundaries.view.segments = boundaries[action];
    showReversal(reader, describeReversal(action, target.edits));
  } else {
    reader.tell(action === "undo" ? "Undoing…" : "Redoing…");
  }
  reader.paint();
}

/** Go to the place that an undo or a redo changed, and say what it did. */
export function showReversal(reader, { action, message, document: id, span }) {
  reader.drawer.similar.reload();
  if (id && !reader.review?.returnTo(id, span, action === "redo")) {
    if (id !== reader.view?.id || reader.loading) openDocument(reader, id, { span });
    else if (span) placeCursor(reader, segmentAt(reader.view, span), "center");
  }
  reader.tell(message);
}

function describeReversal(action, edits) {
  const [{ document: id, span, quote }] = edits;
  if (edits.some((edit) => edit.document !== id)) {
    const places = new Set(edits.map((edit) => String([edit.document, edit.span])));
    return { action, message: `${REVERSED[action]} on ${counted(places.size, "sentence")}.` };
  }
  const cut = quote?.length > QUOTED_LETTERS ? `${quote.slice(0, QUOTED_LETTERS)}…` : quote;
  const subject = !span ? "the document's labels" : cut ? `“${cut}”` : "these segments";
  return { action, message: `${REVERSED[action]}: your edit to ${subject}`, document: id, span };
}
