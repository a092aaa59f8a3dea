// Splitting a segment: choose the cut, and say where each corrected label belongs.

import { button, el, keycap, showDialog } from "./dom.js";
import { saveBoundaries } from "./edits.js";
import { segmentLabels } from "./verdicts.js";

const SIDES = ["first part", "second part", "both"];
const BOTH = 2;

/** Each piece keeps the space after it. Scripts without spaces can be cut at any character. */
const piecesOf = ({ text }) => text.match(/(?:\p{Ideo}|[^\s\p{Ideo}]+)\s*/gu) ?? [];

export function whyNoSplit({ segment }) {
  return piecesOf(segment).length < 2 && "A single word cannot be split.";
}

export function splitSegment(reader) {
  const { segment } = reader;
  const pieces = piecesOf(segment);
  const { accepted } = segmentLabels(reader, segment);
  const sides = accepted.map(() => BOTH);
  let cut = likelyCut(pieces);

  const words = pieces.map((piece, at) => el("span", { onclick: () => moveCut(at) }, piece));
  const questions = accepted.map((id, at) => button(".plain.side", {}, () => nextSide(at)));
  const title = `Split segment ${reader.cursor + 1}`;
  const dialog = showDialog(
    reader,
    "split",
    title,
    el("h2", {}, title),
    el("p.text", { tabindex: 0, autofocus: true, dir: "auto" }, words),
    accepted.length > 0 && el("h3", {}, "Where does each label belong?"),
    questions,
    el(
      "footer",
      {},
      el("span", {}, keycap("←"), keycap("→"), " or click to move the cut"),
      button(".plain", {}, () => dialog.close(), "Cancel"),
      button(".primary", {}, finish, "Split", keycap("Enter")),
    ),
  );

  function moveCut(to) {
    cut = Math.min(Math.max(to, 1), pieces.length - 1);
    words.forEach((word, at) => (word.className = at === cut ? "cut" : at < cut ? "first" : ""));
    words[cut].scrollIntoView({ block: "nearest" });
  }

  function nextSide(at) {
    sides[at] = (sides[at] + 1) % SIDES.length;
    paintSide(at);
  }

  function paintSide(at) {
    const name = el("span.name", {}, reader.name(accepted[at]));
    questions[at].replaceChildren(keycap(at + 1), name, el("b", {}, SIDES[sides[at]]));
  }

  function finish() {
    dialog.close();
    const parts = cutInTwo(segment, pieces.slice(0, cut).join(""));
    const { span, text: quote } = segment;
    const split = { action: "split", span, quote, at: parts[1].span[1] };
    saveBoundaries(reader, 1, parts, split, ...placeLabels(parts, accepted, sides));
  }

  dialog.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -8, ArrowDown: 8 }[event.key];
    if (step) moveCut(cut + step);
    else if (/^[1-9]$/.test(event.key) && event.key <= accepted.length) nextSide(event.key - 1);
    else if (event.key === "Enter" && event.target.tagName !== "BUTTON") finish();
    else return;
    event.preventDefault();
  });
  moveCut(cut);
  accepted.forEach((id, at) => paintSide(at));
}

/** After the first punctuation that could end a sentence, or else in the middle. */
function likelyCut(pieces) {
  const end = pieces.slice(0, -1).findIndex((piece, at) => at > 1 && /[.;:!?]\s+$/.test(piece));
  return end < 0 ? Math.floor(pieces.length / 2) : end + 1;
}

function cutInTwo({ span: [field, start, end], text }, before) {
  const first = before.trimEnd();
  return [
    { span: [field, start, start + Array.from(first).length], text: first },
    { span: [field, start + Array.from(before).length, end], text: text.slice(before.length) },
  ];
}

function placeLabels(parts, labels, sides) {
  return labels.flatMap((id, position) =>
    parts.map(({ span }, side) => ({
      action: [side, BOTH].includes(sides[position]) ? "accept" : "reject",
      span,
      labels: [id],
    })),
  );
}
