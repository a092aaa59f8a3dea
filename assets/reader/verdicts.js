// What is known of a document's labels: the stored verdicts, with unsaved edits laid over them.

import { disputedLabels } from "./double.js";
import { standingEdits } from "./undo.js";

const NO_VERDICT = { accepted: [], rejected: [], complete: false };

export const spanKey = (span) => span.join(":");

export const union = (...lists) => [...new Set(lists.flat())];

export const without = (list, others) => list.filter((id) => !others.includes(id));

/** The verdicts to paint. That of a NOISE segment may hold the one that it replaced, as `before`. */
export function currentVerdicts(view, outbox) {
  const verdicts = { labels: view.state.labels, segments: { ...view.state.segments } };
  for (const edit of standingEdits(outbox)) {
    if (edit.document !== view.id) continue;
    if (!edit.span) {
      const { accepted } = verdicts.labels;
      verdicts.labels = afterEdit(verdicts.labels, edit);
      withdraw(verdicts.segments, without(accepted, verdicts.labels.accepted));
      continue;
    }
    const key = spanKey(edit.span);
    verdicts.segments[key] = afterEdit(verdicts.segments[key] ?? NO_VERDICT, edit);
    // A label added to a segment is added to its document.
    if (["accept", "add", "confirm"].includes(edit.action)) {
      verdicts.labels = afterEdit(verdicts.labels, { action: "accept", labels: edit.labels });
    }
  }
  return verdicts;
}

/** Labels that the document has lost leave its segments. */
function withdraw(segments, lost) {
  for (const [key, verdict] of lost.length ? Object.entries(segments) : []) {
    const labels = verdict.accepted.filter((id) => lost.includes(id));
    if (labels.length) segments[key] = afterEdit(verdict, { action: "reject", labels });
  }
}

function afterEdit(verdict, { action, labels = [] }) {
  const { accepted, rejected, complete } = verdict;
  switch (action) {
    case "accept":
    case "add":
      return { accepted: union(accepted, labels), rejected: without(rejected, labels), complete };
    case "reject":
      return { accepted: without(accepted, labels), rejected: union(rejected, labels), complete };
    case "confirm":
    case "noise": {
      const before = complete && !accepted.length ? verdict.before : verdict;
      const others = without(union(rejected, accepted), labels);
      return { accepted: labels, rejected: others, complete: true, before };
    }
    case "reopen":
      return { accepted, rejected, complete: false };
    default:
      return verdict;
  }
}

/**
 * One segment's labels. `assigned` is null when unknown, and empty for assigned NOISE.
 *
 * It is `noise` only if a person or the model is sure. Otherwise one with no label is `doubtful`.
 */
export function segmentLabels(reader, segment) {
  const key = spanKey(segment.span);
  const { accepted, rejected, complete } = reader.verdicts.segments[key] ?? NO_VERDICT;
  const known = reader.verdicts.labels;
  const derived = without(segment.derived ?? [], rejected).filter((id) =>
    known.accepted.includes(id),
  );
  let assigned = complete ? accepted : union(derived, accepted);
  const ranked = segment.predicted.map((label) => label.id).filter((id) => assigned.includes(id));
  assigned = union(ranked, assigned);
  if (!assigned.length && !complete && !(segment.derived && known.complete)) assigned = null;

  // What Confirm would store: the best knowledge there is, under this segment's own corrections.
  let proposal = assigned ?? [];
  if (!complete && !known.complete && !accepted.length) {
    const selected = segment.predicted.filter((label) => label.selected).map((label) => label.id);
    proposal = union(proposal, without(selected, known.rejected));
  }
  proposal = union(without(proposal, rejected), accepted);

  const bare = complete ? !accepted.length : segment.noise && !proposal.length;
  const noise = bare && Boolean(complete || segment.sure);
  const doubtful = bare && !noise;
  return { accepted, rejected, complete, assigned, proposal, noise, doubtful };
}

/** A segment's labels in the order of their digits. An edit never moves a digit. */
export function numberedLabels(reader, segment) {
  const { assigned, rejected } = segmentLabels(reader, segment);
  const key = spanKey(segment.span);
  const ids = union(
    reader.digits.get(key) ?? [],
    segment.predicted.map((label) => label.id),
    assigned ?? [],
    segment.undecided ?? [],
    rejected,
  );
  reader.digits.set(key, ids);
  return ids;
}

export function tickedLabels(reader) {
  return documentLabels(reader).flatMap(({ id, ticked }) => (ticked ? [id] : []));
}

/** The rows of the document's label list. The ticked ones are what confirming would store. */
export function documentLabels(reader) {
  const { accepted, rejected, complete } = reader.verdicts.labels;
  const { machine } = reader.view.state;
  const scored = new Map(reader.view.labels.map((label) => [label.id, label]));
  const disputed = disputedLabels(reader.view);
  const offered = [...disputed.keys(), ...scored.keys(), ...machine];
  reader.listed = union(reader.listed, offered, accepted, rejected);
  return reader.listed.map((id) => {
    const label = scored.get(id) ?? { id, score: null, selected: false };
    let status = "offered";
    if (accepted.includes(id)) status = label.selected || !reader.view.model ? "agreed" : "missed";
    else if (rejected.includes(id)) status = "rejected";
    else if (disputed.has(id) && !complete) status = disputed.get(id) ? "disputed" : "shared";
    else if (label.selected) status = complete || disputed.size ? "extra" : "suggested";
    const ticked = ["agreed", "missed", "suggested", "shared"].includes(status);
    return { ...label, status, ticked, givenBy: disputed.get(id) };
  });
}
