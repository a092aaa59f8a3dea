// The keyboard. One table drives both the keys and the help that lists them.

import { button, el, keycap, showDialog } from "./dom.js";
import {
  acceptAndNext,
  confirmDocument,
  confirmSegment,
  judgeChosenLabel,
  mergeWithNext,
  pressDigit,
  stepHistory,
  toggleNoise,
  toggleOnDocument,
} from "./edits.js";
import { turnDial } from "./labels.js";
import {
  chooseLabel,
  moveCursor,
  moveLabel,
  nextEvidence,
  placeCursor,
  stepDocument,
  toggleFold,
} from "./navigation.js";
import { findDocument, findLabel } from "./palette.js";
import { splitSegment } from "./split.js";
import { documentLabels } from "./verdicts.js";

const CAPS = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

// Rows are [keys, help, what the key does]. Only keys under "Move" repeat when held.
const KEYS = {
  Move: [
    [["j", "ArrowDown"], "Next segment or label", (reader) => move(reader, 1)],
    [["k", "ArrowUp"], "Previous segment or label", (reader) => move(reader, -1)],
    [["Home"], "First segment", (reader) => placeCursor(reader, 0, "center")],
    [["End"], "Last segment", (r) => placeCursor(r, r.view.segments.length - 1, "center")],
    [["l", "ArrowRight"], "To the document's labels", toLabels],
    [["ArrowLeft"], "Back to the segments", toSegments],
    [["e"], "Next evidence for the label", nextEvidence],
    [["n"], "Next document", (reader) => stepDocument(reader, 1)],
    [["p"], "Previous document", (reader) => stepDocument(reader, -1)],
  ],
  Correct: [
    [["1-9"], "Toggle a numbered label"],
    [["Shift", "1-9"], "Reject it"],
    [["Space"], "Toggle the chosen document label", toggleChosen],
    [["y"], "Yes, that label applies", (reader) => judgeChosenLabel(reader, "accept")],
    [["d"], "It does not", (reader) => judgeChosenLabel(reader, "reject")],
    [["/"], "Find a label and add it", (reader) => findLabel(reader)],
    [["c", "Enter"], "Confirm the segment, or the labels", confirmHere],
    [["x"], "NOISE, or take that back", onSegment(toggleNoise)],
    [["s"], "Split the segment", onSegment(splitSegment)],
    [["m"], "Merge it with the next", onSegment(mergeWithNext)],
    [["a"], "Accept selected and next", (reader) => reader.review || acceptAndNext(reader)],
    [["u"], "Undo", (reader) => stepHistory(reader, "undo")],
    [["r"], "Redo", (reader) => stepHistory(reader, "redo")],
  ],
  Show: [
    [["o"], "Open a document", (reader) => reader.review || findDocument(reader)],
    [["f"], "Fold NOISE", toggleFold],
    [["h"], "Heatmap", (reader) => reader.drawer.toggle("heatmap")],
    [["t"], "Strategies", (reader) => reader.drawer.toggle("strategies")],
    [["i"], "Similar sentences", (reader) => reader.drawer.toggle("similar")],
    [["["], "Dial towards common labels", (reader) => turnDial(reader, -0.25)],
    [["]"], "Dial towards rare labels", (reader) => turnDial(reader, 0.25)],
    [["Escape"], "Dismiss a notice, or clear the shading", (r) => r.alerts.dismiss() || clearShading(r)],
    [["?"], "These keys", showHelp],
  ],
};

export function onKey(reader, event) {
  if (isForSomethingElse(reader, event)) return;
  const binding = bindingOf(reader, event);
  if (!binding) return;
  // Streamlit has shortcuts of its own on r and c.
  event.preventDefault();
  event.stopImmediatePropagation();
  // A key meant for the document that is on its way must not change the one that is leaving.
  const anyTime = "?o".includes(event.key) || (reader.review && "np".includes(event.key));
  const ready = anyTime || (reader.view && !reader.loading);
  if (!ready || (event.repeat && binding.group !== "Move")) return;
  if (binding.group === "Correct" && reader.config.readOnly) reader.tell(reader.config.readOnly);
  else binding.run(reader, event);
}

function isForSomethingElse(reader, event) {
  const [target] = event.composedPath();
  if (reader.departed || event.isComposing) return true;
  if (reader.root.querySelector("dialog[open]")) return true;
  if (document.querySelector('[role="dialog"], [role="listbox"], [role="menu"]')) return true;
  if (target.matches?.('input[type="range"]')) return /^(Arrow|Home|End)/.test(event.key);
  if (target.matches?.("input, textarea, select, [contenteditable]")) return true;
  return target.matches?.("button, a, summary") && ["Enter", " "].includes(event.key);
}

function bindingOf(reader, event) {
  const { key, code, shiftKey, ctrlKey, metaKey, altKey } = event;
  // Some layouts need AltGr, which Windows reports as Ctrl and Alt, for [ and ].
  if ((ctrlKey || metaKey) && !altKey) {
    const step = { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
    return step && { run: () => stepHistory(reader, step), group: "Correct" };
  }
  if (altKey && !"[]".includes(key)) return null;
  const name = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
  for (const [group, rows] of Object.entries(KEYS)) {
    const run = rows.find(([keys, , action]) => action && keys.includes(name))?.[2];
    // Shift+7 is / on many layouts, so named keys come before digits.
    if (run) return { run, group };
  }
  const typed = /^\d$/.test(key);
  const digit = typed ? key : code.match(/^Digit(\d)$/)?.[1];
  const run = () => onDigit(reader, Number(digit), shiftKey && !typed);
  return digit && { run, group: "Correct" };
}

function onDigit(reader, digit, rejecting) {
  const { similar } = reader.drawer;
  if (reader.zone !== "similar") pressDigit(reader, digit - 1, rejecting);
  else if (digit === 0) similar.toggleAll();
  else similar.toggle(digit - 1);
}

function onSegment(run) {
  return (reader) => reader.segment && run(reader);
}

function move(reader, step) {
  if (reader.zone === "labels") moveLabel(reader, step);
  else moveCursor(reader, step);
}

function toLabels(reader) {
  reader.zone = "labels";
  chooseLabel(reader, reader.label ?? documentLabels(reader)[0]?.id ?? null);
}

function toSegments(reader) {
  reader.zone = "segments";
  reader.paint();
}

function clearShading(reader) {
  reader.label = null;
  toSegments(reader);
}

function toggleChosen(reader) {
  if (reader.listed.includes(reader.label)) toggleOnDocument(reader, reader.label);
}

function confirmHere(reader, event) {
  if (reader.zone === "labels") confirmDocument(reader);
  else if (reader.zone === "similar" && event.key === "Enter") reader.drawer.similar.apply();
  else if (reader.segment) confirmSegment(reader);
}

export function showHelp(reader) {
  const row = ([keys, help]) => [
    el(
      "dt",
      {},
      keys.map((key) => keycap(CAPS[key] ?? key)),
    ),
    el("dd", {}, help),
  ];
  const groups = Object.entries(KEYS).map(([title, rows]) =>
    el(
      title === "Correct" ? "section.editing" : "section",
      {},
      el("h3", {}, title),
      el("dl", {}, rows.map(row)),
    ),
  );
  const marks =
    "✎ corrected by a person · ✓ predicted and assigned · + predicted, not assigned · " +
    "! missed · ? awaiting you · ↻ remembered from a near-identical sentence";
  const close = button(".plain", {}, () => dialog.close(), "Close", keycap("Esc"));
  const footer = el("footer", {}, el("span", {}, marks), close);
  const dialog = showDialog(reader, "help", "Keys", el(".groups", {}, groups), footer);
  dialog.addEventListener("keydown", (event) => event.key === "?" && dialog.close());
}
