// The command table: what each key does in the current state. The key handler, every button that
// shows a key, and the key list all read it, so they cannot disagree.

import { OFFLINE } from "./connection.js";
import { button, counted, el, keycap } from "./dom.js";
import {
  acceptAndNext,
  confirmDocument,
  confirmSegment,
  isMarkedNoise,
  judgeOnDocument,
  judgeOnSegment,
  markNoise,
  mergeWithNext,
  takeBackNoise,
  toggleOnDocument,
  toggleOnSegment,
  whyNoMerge,
} from "./edits.js";
import { showHelp } from "./help.js";
import { turnDial } from "./labels.js";
import {
  chooseLabel,
  enterZone,
  evidenceSegments,
  moveCursor,
  moveLabel,
  nextEvidence,
  placeCursor,
  stepDocument,
  toggleFold,
  whyNoStep,
} from "./navigation.js";
import { flagDocument } from "./notes.js";
import { findDocument, findLabel } from "./palette.js";
import { splitSegment, whyNoSplit } from "./split.js";
import { moveThreshold } from "./threshold.js";
import { stepHistory, whyNoHistory } from "./undo.js";
import { documentLabels, numberedLabels, segmentLabels, tickedLabels } from "./verdicts.js";

const DIGIT_KEYS = [..."123456789"];
const SHIFTED_DIGIT_KEYS = DIGIT_KEYS.map((digit) => `Shift+${digit}`);
const CAPS = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/**
 * A key belongs to the first command that lists it and whose `when` holds.
 *
 *   keys         Names as `keyName` gives them. A button shows the first that is the command's now.
 *   label        The text on its button and, unless there is `help`, in the key list.
 *   when         Whether its keys are its own now. Its button works regardless.
 *   unavailable  Why it cannot run now, if so. The person is told.
 *   waits        Whether what it acts on is still loading.
 *   blank        It needs no open document.
 *   immediate    It does not wait for a document that is loading.
 *   run          Takes the reader and the key's name.
 *
 * Texts may be functions of the reader. Only keys under "Move" repeat when held, and those under
 * "Correct" need a curator.
 */
const COMMANDS = {
  ...inGroup("Move", {
    nextLabel: {
      keys: ["j", "ArrowDown"],
      label: "Next label",
      when: inLabels,
      run: (r) => moveLabel(r, 1),
    },
    previousLabel: {
      keys: ["k", "ArrowUp"],
      label: "Previous label",
      when: inLabels,
      run: (r) => moveLabel(r, -1),
    },
    nextSegment: { keys: ["j", "ArrowDown"], label: "Next segment", run: (r) => moveCursor(r, 1) },
    previousSegment: {
      keys: ["k", "ArrowUp"],
      label: "Previous segment",
      run: (r) => moveCursor(r, -1),
    },
    firstSegment: {
      keys: ["Home"],
      label: "First segment",
      run: (r) => placeCursor(r, 0, "center"),
    },
    lastSegment: {
      keys: ["End"],
      label: "Last segment",
      unavailable: whyNoSegment,
      run: (r) => placeCursor(r, r.view.segments.length - 1, "center"),
    },
    toLabels: {
      keys: ["l", "ArrowRight"],
      label: "To the document's labels",
      run: (r) => {
        r.zone = "labels";
        chooseLabel(r, r.label ?? documentLabels(r)[0]?.id ?? null);
      },
    },
    toSegments: {
      keys: ["ArrowLeft"],
      label: "Back to the segments",
      run: (r) => enterZone(r, "segments"),
    },
    nextEvidence: {
      keys: ["e"],
      label: "Next evidence for the label",
      unavailable: (r) =>
        whyNoLabel(r) || (!evidenceSegments(r).length && "No segment supports this label."),
      run: nextEvidence,
    },
    next: stepCommand("n", "Next ›", "Next", 1),
    previous: stepCommand("p", "‹ Previous", "Previous", -1),
  }),

  ...inGroup("Correct", {
    tickSimilar: {
      keys: DIGIT_KEYS,
      label: "Tick a similar sentence",
      when: (r) => r.zone === "similar",
      waits: similarIsLoading,
      run: (r, key) => r.drawer.similar.toggle(key - 1),
    },
    tickAllSimilar: {
      keys: ["0"],
      label: (r) => (r.drawer.similar.allTicked ? "Tick none" : "Tick all"),
      when: similarIsOpen,
      waits: similarIsLoading,
      run: (r) => r.drawer.similar.toggleAll(),
    },
    applyToSimilar: {
      keys: ["Enter"],
      label: (r) => `Apply to ${r.drawer.similar.ticked} ticked`,
      when: (r) => similarIsOpen(r) && !inLabels(r),
      waits: similarIsLoading,
      unavailable: (r) => whyNoSegment(r) || r.drawer.similar.whyNoApply(),
      run: (r) => r.drawer.similar.apply(),
    },
    toggleNumberedOnDocument: {
      keys: DIGIT_KEYS,
      label: "Toggle a label of the document",
      when: inLabels,
      run: byNumber(toggleOnDocument),
    },
    rejectNumberedOnDocument: {
      keys: SHIFTED_DIGIT_KEYS,
      label: "Reject it",
      when: inLabels,
      run: byNumber((r, id) => judgeOnDocument(r, "reject", id)),
    },
    toggleNumbered: {
      keys: DIGIT_KEYS,
      label: "Toggle a label of the segment",
      unavailable: whyNoSegment,
      run: byNumber(toggleOnSegment),
    },
    rejectNumbered: {
      keys: SHIFTED_DIGIT_KEYS,
      label: "Reject it",
      when: (r) => r.zone === "segments",
      unavailable: whyNoSegment,
      run: byNumber((r, id) => judgeOnSegment(r, "reject", id)),
    },
    answerYes: answerCommand("y", "Applies", "applies", "accept"),
    answerNo: answerCommand("d", "Does not", "does not apply", "reject"),
    toggleChosen: {
      keys: ["Space"],
      label: (r) => `Toggle ${chosenName(r)} on the document`,
      unavailable: whyNoLabel,
      run: (r) => toggleOnDocument(r, r.label),
    },
    acceptChosen: chosenCommand("y", "Accept", "accept"),
    rejectChosen: chosenCommand("d", "Reject", "reject"),
    swapForBroader: swapCommand("b", "broader"),
    swapForNarrower: swapCommand("v", "narrower"),
    swapForRelated: swapCommand("w", "related"),
    addToDocument: {
      keys: ["/"],
      label: "Add to document",
      help: "Find a label for the document",
      when: (r) => inLabels(r) || !r.segment,
      run: (r) => findLabel(r, null),
    },
    addToSegment: {
      keys: ["/"],
      label: "Add label",
      help: "Find a label for the segment",
      run: (r) => findLabel(r, r.segment),
    },
    confirmDocument: {
      keys: ["c", "Enter"],
      label: (r) => `Confirm ${counted(tickedLabels(r).length, "ticked label")}`,
      when: inLabels,
      run: confirmDocument,
    },
    confirmSegment: {
      keys: ["c", "Enter"],
      label: (r) => {
        const names = r.segment ? segmentLabels(r, r.segment).proposal.map(r.name) : [];
        return `Confirm ${names.join(", ") || "as NOISE"}`;
      },
      unavailable: whyNoSegment,
      run: confirmSegment,
    },
    takeBackNoise: { keys: ["x"], label: "Not NOISE", when: isMarkedNoise, run: takeBackNoise },
    markNoise: {
      keys: ["x"],
      label: "NOISE",
      help: "Mark the segment as NOISE",
      unavailable: whyNoSegment,
      run: markNoise,
    },
    split: {
      keys: ["s"],
      label: "Split",
      help: "Split the segment",
      unavailable: (r) => whyNoSegment(r) || whyNoSplit(r),
      run: splitSegment,
    },
    merge: {
      keys: ["m"],
      label: "Merge",
      help: "Merge it with the next",
      unavailable: (r) => whyNoSegment(r) || whyNoMerge(r),
      run: mergeWithNext,
    },
    acceptAndNext: {
      keys: ["a"],
      label: "Confirm and next",
      help: "Confirm the ticked labels, and open the next document",
      unavailable: (r) => r.review && "To confirm a document's labels in Review, press l, then c.",
      run: acceptAndNext,
    },
    undo: historyCommand(["u", "Ctrl+z"], "Undo", "undo"),
    redo: historyCommand(["r", "Ctrl+Shift+z", "Ctrl+y"], "Redo", "redo"),
  }),

  ...inGroup("Show", {
    open: {
      keys: ["o"],
      label: "Open",
      help: "Open a document",
      blank: true,
      immediate: true,
      unavailable: (r) =>
        r.review ? "Documents are opened in Inspect." : whyOffline(r, "no document can be opened"),
      run: findDocument,
    },
    flag: {
      keys: ["g"],
      label: "Flag",
      help: "Flag the document, with a note for a colleague",
      unavailable: (r) => whyOffline(r, "no note can be left"),
      run: flagDocument,
    },
    fold: { keys: ["f"], label: (r) => `${r.folded ? "Unfold" : "Fold"} NOISE`, run: toggleFold },
    toSimilar: {
      keys: ["i"],
      label: "To the similar sentences",
      when: (r) => similarIsOpen(r) && r.zone !== "similar",
      run: (r) => enterZone(r, "similar"),
    },
    heatmap: tabCommand("h", "Heatmap", "heatmap"),
    strategies: tabCommand("t", "Strategies", "strategies"),
    similar: tabCommand("i", "Similar sentences", "similar"),
    dialToCommon: dialCommand("[", "Dial towards common labels", (r) => turnDial(r, -0.25)),
    dialToRare: dialCommand("]", "Dial towards rare labels", (r) => turnDial(r, 0.25)),
    selectFewer: dialCommand(",", "Select fewer labels", (r) => moveThreshold(r, -0.2)),
    selectMore: dialCommand(".", "Select more labels", (r) => moveThreshold(r, 0.2)),
    dismiss: {
      keys: ["Escape"],
      label: "Dismiss the notice",
      blank: true,
      immediate: true,
      when: (r) => r.alerts.any,
      run: (r) => r.alerts.dismiss(),
    },
    clearShading: {
      keys: ["Escape"],
      label: "Clear the shading",
      run: (r) => {
        r.label = null;
        enterZone(r, "segments");
      },
    },
    help: {
      keys: ["?"],
      label: "Keys",
      help: "These keys",
      blank: true,
      run: showHelp,
    },
  }),
};

const BOUND_KEYS = new Set(Object.values(COMMANDS).flatMap(({ keys }) => keys));

export const isBound = (key) => BOUND_KEYS.has(key);

export const commandNamed = (id) => COMMANDS[id];

/** The command that a key would run now, if any. */
export function commandFor(reader, key) {
  return Object.values(COMMANDS).find(
    ({ keys, when, blank }) =>
      keys.includes(key) && (!when || ((reader.view || blank) && when(reader))),
  );
}

/** Why a command cannot run now, or null. */
export function whyNot(reader, { group, blank, unavailable }) {
  if (group === "Correct" && reader.config.readOnly) return reader.config.readOnly;
  if (!reader.view && !blank) return "No document is open.";
  return unavailable?.(reader) || null;
}

/** All that the screen says of a command now. `caps` are the keys that would run it. */
export function describeCommand(reader, id) {
  const command = COMMANDS[id];
  const text = (value) => (typeof value === "function" ? value(reader) : value);
  const keys = command.keys.filter((key) => commandFor(reader, key) === command);
  const numbered = keys.length === DIGIT_KEYS.length;
  return {
    id,
    group: command.group,
    label: text(command.label),
    help: text(command.help ?? command.label),
    caps: numbered ? [`${keys[0]}-9`] : keys.map((key) => CAPS[key] ?? key),
    reason: whyNot(reader, command),
  };
}

export const describeCommands = (reader, ids) => ids.map((id) => describeCommand(reader, id));

/** The commands that have a key now. */
export function boundCommands(reader) {
  const ids = Object.keys(COMMANDS).filter((id) => reader.view || COMMANDS[id].blank);
  return describeCommands(reader, ids).filter(({ caps }) => caps.length);
}

/** A button for a described command. With `keyShown` false, only its tooltip has the key. */
export function commandButton(reader, selector, described, { keyShown = true } = {}) {
  const { id, group, label, help, caps, reason } = described;
  const properties = {
    classes: [group === "Correct" && "editing"],
    title: reason ?? (caps.length ? `${help} (${caps[0]})` : help),
    // A disabled button would lose the focus, and could not say why it does nothing.
    "aria-disabled": reason && "true",
    "data-command": id,
  };
  const key = keyShown && caps.length > 0 && keycap(caps[0]);
  return button(selector, properties, () => reader.keyboard.run(id), el("span", {}, label), key);
}

function inGroup(group, commands) {
  const entries = Object.entries(commands).map(([id, one]) => [id, { id, group, ...one }]);
  return Object.fromEntries(entries);
}

function inLabels(reader) {
  return reader.zone === "labels";
}

function similarIsOpen(reader) {
  return reader.tab === "similar";
}

function similarIsLoading(reader) {
  return reader.drawer.similar.loading;
}

function whyNoSegment(reader) {
  return !reader.segment && "This document has no text.";
}

function whyNoSuggestions({ view }) {
  return !view.model && (view.blind ? "Suggestions are hidden here." : "There is no model yet.");
}

function whyNoLabel({ listed, label, review }) {
  if (listed.includes(label)) return false;
  if (review?.isAtItem()) return "Press the digits of the right labels and then c, or x for none.";
  return "Choose one of the document's labels first, with l.";
}

function whyOffline(reader, consequence) {
  return reader.connection.lost && `${OFFLINE}, so ${consequence}.`;
}

function chosenName(reader) {
  return whyNoLabel(reader) ? "the chosen label" : `“${reader.name(reader.label)}”`;
}

/** Act on the label that has the key's digit, in whichever list has the keys. */
function byNumber(act) {
  return (reader, key) => {
    const ids = inLabels(reader)
      ? documentLabels(reader).map(({ id }) => id)
      : numberedLabels(reader, reader.segment);
    const id = ids[key.at(-1) - 1];
    if (id === undefined) reader.tell(`No label has the number ${key.at(-1)}.`);
    else act(reader, id);
  };
}

function stepCommand(key, label, word, step) {
  return {
    keys: [key],
    label,
    help: (r) => `${word} ${r.review ? "item" : "document"}`,
    blank: true,
    unavailable: (r) => whyNoStep(r, step),
    run: (r) => stepDocument(r, step),
  };
}

/** The keys answer Review's question, unless the person has gone to another label. */
function answerCommand(key, label, verdict, action) {
  return {
    keys: [key],
    label,
    help: (r) => r.review && `“${r.name(r.review.item?.label)}” ${verdict}`,
    when: (r) => r.review?.asksYesOrNo() && (!inLabels(r) || r.label === r.review.item.label),
    run: (r) => r.review.answer(action),
  };
}

function chosenCommand(key, label, action) {
  return {
    keys: [key],
    label,
    help: (r) => `${label} ${chosenName(r)} on the document`,
    unavailable: whyNoLabel,
    run: (r) => judgeOnDocument(r, action, r.label),
  };
}

function swapCommand(key, kind) {
  return {
    keys: [key],
    label: (r) => `Swap ${chosenName(r)} for a ${kind} term`,
    waits: (r) => r.relatives.loading,
    unavailable: (r) => whyNoLabel(r) || r.relatives.whyNoSwap(kind),
    run: (r) => r.relatives.swap(r.relatives.ofChosen[kind][0]),
  };
}

function historyCommand(keys, label, action) {
  return {
    keys,
    label,
    blank: true,
    unavailable: (r) => whyNoHistory(r, action),
    run: (r) => stepHistory(r, action),
  };
}

function tabCommand(key, label, tab) {
  return {
    keys: [key],
    label,
    help: (r) => `${r.tab === tab ? "Hide" : "Show"} the ${label.toLowerCase()}`,
    unavailable: (r) => r.tab !== tab && whyOffline(r, `the ${label.toLowerCase()} cannot be shown`),
    run: (r) => r.drawer.toggle(tab),
  };
}

function dialCommand(key, label, run) {
  return {
    keys: [key],
    label,
    unavailable: (r) =>
      whyNoSuggestions(r) || whyOffline(r, "the labels cannot be ranked again"),
    run,
  };
}
