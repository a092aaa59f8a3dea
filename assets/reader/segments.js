// The document, one row a segment, with assigned and predicted labels beneath the text.

import { button, counted, el, fill, keycap, refill, scoreText } from "./dom.js";
import { toggleOnSegment } from "./edits.js";
import { openDocument } from "./navigation.js";
import { numberedLabels, segmentLabels, spanKey, without } from "./verdicts.js";

const DIGITS = 9;
// The browser skips the layout of blocks that are out of sight.
const BLOCK_ROWS = 25;
const SETTLING_FRAMES = 4;
const DERIVED = "One of the document's labels, which the model placed here. Click to reject";
const DOUBT = "No label reaches the threshold, but the model is not sure that this is NOISE";

export class SegmentPane {
  node = el(".segments", { role: "list", "aria-label": "Segments" });
  foldNote = el("p.fold-note", { role: "status" });
  #rows = new Map();
  #layout = null;
  #settling = 0;

  constructor(reader) {
    this.reader = reader;
  }

  paint() {
    const { reader } = this;
    const { segments } = reader.view;
    this.#arrange();
    const evidence = evidenceBySegment(reader);
    const labels = segments.map((segment) => segmentLabels(reader, segment));
    const hidden = labels.map(({ noise }, at) => reader.folded && noise && at !== reader.cursor);
    // The expected number of labelled segments is the sum of their chances.
    const risks = segments.map(({ relevance = 0 }, at) =>
      hidden[at] && !labels[at].complete ? relevance : 0,
    );
    this.#paintFoldNote(hidden.filter(Boolean).length, risks);
    segments.forEach((segment, at) => {
      const row = this.#rows.get(spanKey(segment.span));
      const folds = hidden[at] && !hidden[at - 1] ? runLength(hidden, at) : 0;
      const current = at === reader.cursor;
      const { shade = 0, marks = [] } = evidence.get(at) ?? {};
      const risk = folds && riskText(risks.slice(at, at + folds));
      const looks = [at, current, hidden[at], folds, risk, shade, marks];
      refill(row, [revisionOf(row, segment), reader.renames, looks, labels[at]], () => {
        row.hidden = hidden[at] && !folds;
        row.className = folds ? "fold" : rowClasses(segment, labels[at], current);
        row.ariaCurrent = current ? "true" : null;
        row.style.setProperty("--shade", shade);
        row.position = at;
        if (hidden[at]) return [counted(folds, "NOISE segment"), risk && ` · ${risk}`];
        return rowContent(reader, segment, at, labels[at], marks);
      });
    });
  }

  reveal(block, frames = SETTLING_FRAMES) {
    const row = this.reader.segment && this.#rows.get(spanKey(this.reader.segment.span));
    if (!row) return;
    scrollWithin(this.node, row, block);
    // Blocks out of sight have estimated heights, which are put right as they are drawn.
    cancelAnimationFrame(this.#settling);
    if (frames) this.#settling = requestAnimationFrame(() => this.reveal(block, frames - 1));
  }

  #paintFoldNote(folded, risks) {
    const { reader, foldNote } = this;
    const all = counted(reader.view.segments.length, "segment");
    const risk = riskText(risks) || "under 0.1 expected to have a label";
    const text = folded
      ? `${folded.toLocaleString("en")} of ${all} folded, with ${risk}`
      : "Nothing is folded: only what is sure to be NOISE would be";
    foldNote.hidden = !reader.folded;
    refill(foldNote, text, () => text);
  }

  /** Keep one element for each span, so that a split or a merge leaves the scroll where it is. */
  #arrange() {
    const { id, segments } = this.reader.view;
    const spans = segments.map(({ span }) => span).join();
    if (this.#layout?.id === id && this.#layout.spans === spans) return;
    const kept = this.#layout?.id === id ? this.#rows : new Map();
    const top = kept.size ? this.node.scrollTop : 0;
    this.#layout = { id, spans };
    this.#rows = new Map(
      segments.map(({ span }) => [spanKey(span), kept.get(spanKey(span)) ?? this.#newRow()]),
    );
    const rows = [...this.#rows.values()];
    const starts = [...rows.keys()].filter((at) => at % BLOCK_ROWS === 0);
    // Blocks are reused, because each remembers its height.
    const blocks = kept.size ? [...this.node.children] : [];
    const block = (at, number) =>
      fill(blocks[number] ?? el(".block"), rows.slice(at, at + BLOCK_ROWS));
    fill(this.node, starts.map(block));
    this.node.scrollTop = top;
  }

  #newRow() {
    const row = el("div", { role: "listitem" });
    row.addEventListener("click", () => {
      Object.assign(this.reader, { cursor: row.position, zone: "segments" });
      this.reader.paint();
    });
    return row;
  }
}

/** Scroll one pane only: scrollIntoView would move the page around it too. */
export function scrollWithin(pane, item, block) {
  const outer = pane.getBoundingClientRect();
  const inner = item.getBoundingClientRect();
  const margin = Math.max(Math.min(56, (outer.height - inner.height) / 2), 0);
  const above = inner.top - outer.top - margin;
  const below = inner.bottom - outer.bottom + margin;
  if (above >= 0 && below <= 0) return;
  if (block === "center" && inner.height < outer.height) pane.scrollTop += (above + below) / 2;
  else pane.scrollTop += above < 0 ? above : Math.min(above, below);
}

/** A number that rises when a newer view says something else about this row's segment. */
function revisionOf(row, segment) {
  if (row.segment !== segment) {
    const source = JSON.stringify(segment);
    if (source !== row.source) row.revision = (row.revision ?? 0) + 1;
    Object.assign(row, { segment, source });
  }
  return row.revision;
}

/** How many labelled segments a fold may hide, in words. Empty if that rounds to none. */
function riskText(risks) {
  const expected = risks.reduce((sum, risk) => sum + risk, 0);
  const figure = expected.toFixed(expected < 9.95 ? 1 : 0);
  return expected < 0.05 ? "" : `about ${figure} expected to have a label`;
}

function runLength(flags, start) {
  const end = flags.indexOf(false, start);
  return (end < 0 ? flags.length : end) - start;
}

function rowClasses(segment, labels, current) {
  const flags = { current, noise: labels.noise, title: segment.span[0] === "title" };
  return ["segment", ...Object.keys(flags).filter((name) => flags[name])].join(" ");
}

/** The chosen label's shade and marked words, by segment position. */
function evidenceBySegment(reader) {
  const label = reader.view.labels.find(({ id }) => id === reader.label);
  const evidence = new Map();
  const at = (position) =>
    evidence.get(position) ?? evidence.set(position, { shade: 0, marks: [] }).get(position);
  if (!label) return evidence;
  const strongest = Math.max(...label.attention.map(([, share]) => share));
  for (const [position, share] of label.attention) at(position).shade = share / strongest;
  for (const match of label.matches) at(match.segment).marks.push({ ...match, kind: "match" });
  for (const reason of label.reasons) {
    if (reason.segment === null || reason.start === null) continue;
    at(reason.segment).marks.push({ ...reason, kind: "word" });
  }
  const heaviest = Math.max(...label.words.map((word) => word.weight));
  for (const word of label.words) {
    at(word.segment).marks.push({ ...word, kind: "word", tint: word.weight / heaviest });
  }
  return evidence;
}

function markedText(segment, marks) {
  if (!marks.length) return segment.text;
  // Offsets count code points, where JavaScript's strings count UTF-16 units.
  const letters = Array.from(segment.text);
  const origin = segment.span[1];
  const cut = (start, end) => letters.slice(start - origin, end - origin).join("");
  const parts = [];
  let done = origin;
  for (const { start, end, kind, tint } of marks.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    parts.push(cut(done, start), el(`mark.${kind}`, { "--tint": tint ?? 1 }, cut(start, end)));
    done = end;
  }
  return [...parts, cut(done, segment.span[2])];
}

function rowContent(reader, segment, at, labels, marks) {
  const current = at === reader.cursor;
  const { readOnly } = reader.config;
  const numbered = current && !readOnly ? numberedLabels(reader, segment).slice(0, DIGITS) : [];
  const digits = new Map(numbered.map((id, position) => [id, position + 1]));
  // A label may be on several lines. Its digit goes on the first chip that is made for it.
  const takeDigit = (id) => {
    const digit = digits.get(id);
    return digits.delete(id) && keycap(digit);
  };
  const chip = (id, classes, hint, ...extras) =>
    button(
      ".chip",
      {
        classes,
        title: reader.labelHint(id, readOnly ? hint.split(". Click")[0] : hint),
        // Tab would otherwise pass every label of every segment on its way to the tools.
        tabindex: current ? null : -1,
      },
      () => {
        Object.assign(reader, { cursor: at, zone: "segments" });
        toggleOnSegment(reader, id, segment);
      },
      takeDigit(id),
      el("span.name", {}, reader.name(id)),
      extras,
    );
  const predicted = predictedChips(segment, labels, current, chip);
  // A doubtful segment with no guess to show has only its flag.
  const nothingToSay = labels.noise || (labels.doubtful && !segment.predicted.length);
  const quiet = nothingToSay && !current && segment.noise !== false;
  const isPersons = labels.complete || labels.accepted.length || labels.rejected.length;
  const lines = [
    chipLine("assigned", assignedChips(labels, chip), isPersons ? "assigned" : "derived"),
    chipLine("undecided", undecidedChips(segment, labels, chip)),
    chipLine("predicted", predicted),
    current && neighbourLines(reader, segment, labels),
  ];
  return [
    el(".number", {}, String(at + 1)),
    el(".body", {}, el("p.text", { dir: "auto" }, markedText(segment, marks)), !quiet && lines),
    el(".flag", {}, rowFlag(labels)),
  ];
}

function chipLine(kind, chips, title = kind) {
  const shown = chips.filter(Boolean);
  const caption = el("span.caption", {}, title);
  return shown.length > 0 && el(`.line.${kind}`, {}, caption, el("span.chips", {}, shown));
}

function rowFlag({ noise, doubtful, complete, assigned }) {
  if (doubtful) return el("span.doubt", { title: DOUBT }, "too little evidence");
  if (!noise) return complete && el("span.confirmed", { title: "Confirmed by a person" }, "✓");
  if (complete) return el("span.tag.corrected", { title: "NOISE, said a person" }, "NOISE ✎");
  const title = assigned ? "NOISE, derived and predicted" : "NOISE, predicted";
  return el("span.tag", { title }, "NOISE");
}

function assignedChips({ assigned, accepted, rejected, complete }, chip) {
  return [
    assigned?.length === 0 && el("span.noise-word", {}, complete ? "NOISE ✎" : "NOISE ≈"),
    ...(assigned ?? []).map((id) =>
      accepted.includes(id)
        ? chip(id, ["corrected"], "Corrected by a person. Click to reject", el("i", {}, "✎"))
        : chip(id, ["derived"], DERIVED, el("i", {}, "≈")),
    ),
    ...rejected.map((id) => chip(id, ["rejected"], "Rejected by a person. Click to accept")),
  ];
}

/** The training documents that the derived labels came from, each with the labels that it gave. */
function neighbourLines(reader, segment, { assigned, accepted }) {
  const sources = new Map();
  for (const label of without(assigned ?? [], accepted)) {
    for (const [id, similarity] of segment.neighbours?.[label] ?? []) {
      if (!sources.has(id)) sources.set(id, { id, similarity, labels: [] });
      sources.get(id).labels.push(label);
    }
  }
  const row = ({ id, similarity, labels }) => {
    const title = id === reader.view.id ? "This document" : reader.view.titles[id] || id;
    const names = labels.map(reader.name).join(", ");
    const open = () => openDocument(reader, id, { label: labels[0] });
    return [
      el("span.score", { title: "Similarity" }, scoreText(Math.max(similarity, 0))),
      button(".link", { title: `${title} · id ${id}`, dir: "auto" }, open, title),
      el("span.gave", { title: names }, names),
    ];
  };
  const rows = [...sources.values()].sort((a, b) => b.similarity - a.similarity).map(row);
  const title = "The nearest training documents, and the derived labels that each has";
  const caption = el("span.caption", { title }, "nearest");
  return rows.length > 0 && el(".line.nearest", {}, caption, el(".sources", {}, rows));
}

function undecidedChips(segment, { accepted, rejected }, chip) {
  return without(segment.undecided ?? [], [...accepted, ...rejected]).map((id) =>
    chip(id, ["asked"], "This segment was split. Does the label belong here?", el("i", {}, "?")),
  );
}

function predictedChips(segment, { assigned, accepted, rejected }, current, chip) {
  const shown = segment.predicted.filter(
    (label, rank) => current || label.selected || (rank === 0 && !segment.sure),
  );
  const bare = segment.noise && !segment.sure && !shown.length;
  return [
    segment.sure && el("span.noise-word", {}, "NOISE"),
    bare && el("span.doubt", { title: DOUBT }, "no label"),
    ...shown.map(({ id, score, selected }) => {
      const agreed = assigned?.includes(id);
      const classes = ["guess", !selected && "weak", rejected.includes(id) && "rejected"];
      // A tick says that a person agrees. The model's agreeing with itself earns none.
      const extra = assigned && !agreed && selected && el("i.extra", {}, "+");
      const mark = accepted.includes(id) ? el("i.agree", {}, "✓") : extra;
      const hint = agreed ? "Also assigned. Click to reject" : "Not assigned. Click to accept";
      return chip(id, classes, hint, el("span.score", {}, scoreText(score)), mark);
    }),
  ];
}
