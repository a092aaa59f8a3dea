// What is known of a document's labels: the stored verdicts, with unsaved edits laid over them.

const NO_VERDICT = { accepted: [], rejected: [], complete: false };

export const spanKey = (span) => span.join(":");

export const union = (...lists) => [...new Set(lists.flat())];

export const without = (list, others) => list.filter((id) => !others.includes(id));

/** The verdicts to paint. Undoing shows once the server has answered. */
export function currentVerdicts(view, outbox) {
  const verdicts = { labels: view.state.labels, segments: { ...view.state.segments } };
  for (const edit of outbox.flatMap((action) => action.edits)) {
    if (edit.document !== view.id) continue;
    if (!edit.span) {
      verdicts.labels = afterEdit(verdicts.labels, edit);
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

function afterEdit({ accepted, rejected, complete }, { action, labels = [] }) {
  switch (action) {
    case "accept":
    case "add":
      return { accepted: union(accepted, labels), rejected: without(rejected, labels), complete };
    case "reject":
      return { accepted: without(accepted, labels), rejected: union(rejected, labels), complete };
    case "confirm":
    case "noise":
      rejected = without(union(rejected, accepted), labels);
      return { accepted: labels, rejected, complete: true };
    case "reopen":
      return { accepted, rejected, complete: false };
    default:
      return { accepted, rejected, complete };
  }
}

/** One segment's labels. `assigned` is null when unknown, and empty for assigned NOISE. */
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

  const remembered = complete ? null : segment.remembered;
  // What Confirm would store: the best knowledge there is, under this segment's own corrections.
  let proposal = assigned ?? [];
  if (!complete && !known.complete && !accepted.length) {
    const selected = segment.predicted.filter((label) => label.selected).map((label) => label.id);
    proposal = union(proposal, without(selected, known.rejected));
  }
  if (remembered) {
    const others = remembered.complete ? [] : without(proposal, remembered.rejected);
    proposal = union(remembered.accepted, others);
  }
  proposal = union(without(proposal, rejected), accepted);

  const noise = complete ? !accepted.length : segment.noise && !proposal.length;
  return { accepted, rejected, complete, assigned, remembered, proposal, noise };
}

/** A segment's labels in the order of their digits. An edit never moves a digit. */
export function numberedLabels(reader, segment) {
  const { assigned, rejected, remembered } = segmentLabels(reader, segment);
  const key = spanKey(segment.span);
  const ids = union(
    reader.digits.get(key) ?? segment.predicted.map((label) => label.id),
    assigned ?? [],
    remembered?.accepted ?? [],
    segment.undecided ?? [],
    rejected,
  );
  reader.digits.set(key, ids);
  return ids;
}

/** The rows of the document's label list. The ticked ones are what confirming would store. */
export function documentLabels(reader) {
  const { accepted, rejected, complete } = reader.verdicts.labels;
  const scored = new Map(reader.view.labels.map((label) => [label.id, label]));
  reader.listed = union(reader.listed, [...scored.keys()], accepted, rejected);
  return reader.listed.map((id) => {
    const label = scored.get(id) ?? { id, score: null, selected: false };
    let status = "offered";
    if (accepted.includes(id)) status = label.selected || !reader.view.model ? "agreed" : "missed";
    else if (rejected.includes(id)) status = "rejected";
    else if (label.selected) status = complete ? "extra" : "suggested";
    return { ...label, status, ticked: ["agreed", "missed", "suggested"].includes(status) };
  });
}
