// The document's own labels: the rare-label dial, the list to confirm, and each one's evidence.

import { commandButton, describeCommands } from "./commands.js";
import { button, counted, el, keycap, refill, scoreText } from "./dom.js";
import { toggleOnDocument } from "./edits.js";
import { chooseLabel, openDocument, placeCursor, predictAgain } from "./navigation.js";
import { scrollWithin } from "./segments.js";
import { ThresholdControl } from "./threshold.js";
import { documentLabels, union } from "./verdicts.js";

const STATUSES = {
  agreed: { mark: "✓", hint: "One of the document's labels" },
  missed: { mark: "!", note: "missed", hint: "One of its labels, which the model did not select" },
  suggested: { mark: "?", hint: "Selected by the model, and not yet confirmed" },
  extra: { mark: "+", note: "extra", hint: "Selected by the model, but not one of its labels" },
  shared: { mark: "=", note: "both", hint: "Both people gave it" },
  disputed: { mark: "", hint: "Only one of the two people gave it" },
  rejected: { mark: "×", hint: "Rejected by a person" },
  offered: { mark: "", hint: "Under the model's threshold" },
};

const BEYOND = {
  note: "not in model",
  hint: "This model does not know the label. A new label is learned at Retrain.",
};

const MACHINE_HINT = "It was released without review, and no person has judged it";

const isBeyond = (reader, id) => reader.view.beyond?.includes(id);

export class LabelPane {
  #list = el(".label-list", { role: "list", "aria-label": "Document labels" });
  #actions = el(".label-actions.editing");
  #dial = el("input", { type: "range", min: 0, max: 1, step: 0.05, "aria-label": "Rare labels" });
  #dialRow = el("label.dial", {}, el("span", {}, "common"), this.#dial, el("span", {}, "rare"));

  constructor(reader) {
    this.reader = reader;
    this.#dial.addEventListener("input", () => predictAgain(reader, { rare: +this.#dial.value }));
    // A focused slider would keep the arrow keys.
    this.#dial.addEventListener("pointerup", () => this.#dial.blur());
    const heading = el(".pane-heading", {}, el("h2", {}, "Labels"), this.#dialRow);
    this.threshold = new ThresholdControl(reader);
    this.node = el("section.labels", {}, heading, this.threshold.node, this.#list, this.#actions);
  }

  paint() {
    const { reader } = this;
    const { view } = reader;
    const labels = documentLabels(reader);
    this.#dialRow.hidden = !view.model;
    this.#dial.value = reader.options.rare ?? view.rare;
    this.#dialRow.title = `Moves rare labels up the list. Now at ${this.#dial.value}`;
    this.threshold.paint();
    const looks = labels.map(({ id, status }) => [id, status]);
    const choices = describeCommands(reader, ["acceptChosen", "rejectChosen"]);
    const find = () => reader.keyboard.run("addToDocument");
    refill(this.#list, [view.stamp, reader.label, looks, choices, reader.relatives.looks], () => [
      labels.map((label, position) => labelRow(reader, label, position, choices)),
      button(".find.editing", {}, find, el("i", {}, "+"), "Find a label"),
    ]);
    const [confirm, next] = describeCommands(reader, ["confirmDocument", "acceptAndNext"]);
    const confirmed = reader.verdicts.labels.complete && view.state.review === "confirmed";
    const action = reader.review ? "Confirm the whole document" : "Confirm and stay";
    const label = confirmed ? "✓ Confirmed" : action;
    // In Review, it would be taken for the answer to the question about the segment.
    this.#actions.hidden = Boolean(reader.review) && reader.zone !== "labels";
    refill(this.#actions, [confirm, next, label], () => [
      commandButton(reader, ".plain", { ...confirm, label }),
      !reader.review && commandButton(reader, ".primary", next),
    ]);
  }

  reveal() {
    const row = this.#list.querySelector(".chosen");
    if (row) scrollWithin(this.#list, row, "nearest");
  }
}

export function turnDial(reader, step) {
  const rare = (reader.options.rare ?? reader.view.rare) + step;
  predictAgain(reader, { rare: Math.min(Math.max(Math.round(rare * 20) / 20, 0), 1) });
  reader.paint();
}

/** The mark of each label in the list, by id. The heatmap shows the same. */
export function labelMarks(reader) {
  const marks = documentLabels(reader).map(({ id, status }) => [id, STATUSES[status].mark]);
  return Object.fromEntries(marks);
}

function labelRow(reader, label, position, choices) {
  const { id, score, status, ticked } = label;
  const beyond = status === "missed" && isBeyond(reader, id);
  const only = label.givenBy && { note: `only ${label.givenBy.join(" and ")}` };
  const { mark, note, hint } = { ...STATUSES[status], ...(beyond && BEYOND), ...only };
  const chosen = id === reader.label;
  const name = reader.name(id);
  const choose = () => {
    reader.zone = "labels";
    chooseLabel(reader, chosen ? null : id);
  };
  const tick = { role: "checkbox", "aria-checked": String(ticked), "aria-label": name };
  const naming = { title: reader.labelHint(id, name), "aria-expanded": `${chosen}` };
  const summary = el(
    ".summary",
    { onclick: choose },
    el("span.digit", {}, position < 9 && !reader.config.readOnly && keycap(position + 1)),
    button(".tick", { ...tick, title: hint }, () => toggleOnDocument(reader, id), mark),
    button(".name", naming, choose, name),
    note && el("span.note", { title: hint }, note),
    reader.view.state.machine?.includes(id) && el("span.note", { title: MACHINE_HINT }, "machine"),
    score !== null && [
      el("span.bar", { "--score": score }),
      el("span.score", {}, scoreText(score)),
    ],
  );
  const properties = { role: "listitem", classes: [status, chosen && "chosen"] };
  return el(".label", properties, summary, chosen && evidenceCard(reader, label, choices));
}

function evidenceCard(reader, label, [accept, reject]) {
  const { id, status, segments = [], words = [], matches = [], neighbours = [] } = label;
  const { reasons = [] } = label;
  const definition = reader.definition(id);
  const item = (term, details) =>
    details.length > 0 && [el("dt", {}, term), el("dd", { "data-kind": term }, details)];
  const shares = new Map(label.attention);
  const jump = (at) =>
    button(
      ".link",
      { title: "Go to this segment" },
      () => placeCursor(reader, at, "center"),
      String(at + 1),
      shares.has(at) && el("small", {}, `${Math.round(100 * shares.get(at))}%`),
    );
  const visit = ({ id: other, title, similarity }) =>
    button(
      ".link",
      { title: `${title} · id ${other} · similarity ${scoreText(similarity)}` },
      () => openDocument(reader, other, { label: id }),
      title || other,
    );
  const reason = ({ text, segment }) => {
    if (segment === null) return el("span", { dir: "auto" }, text);
    const properties = { title: `Go to segment ${segment + 1}`, dir: "auto" };
    return button(".link", properties, () => placeCursor(reader, segment, "center"), text);
  };
  const marked = (kind, texts) => union(texts).map((text) => el(`mark.${kind}`, {}, text));
  return el(
    ".evidence",
    {},
    definition && el("p.definition", { dir: "auto" }, definition),
    isBeyond(reader, id) && el("p.hint", {}, BEYOND.hint),
    el(
      "dl",
      {},
      item("segments", segments.slice(0, 5).map(jump)),
      item("reasons", reasons.map(reason)),
      item(
        "words",
        marked(
          "word",
          words.map((word) => word.text.toLowerCase()),
        ).slice(0, 6),
      ),
      item(
        "name",
        marked(
          "match",
          matches.map((match) => match.name),
        ).slice(0, 3),
      ),
      item("similar", neighbours.map(visit)),
      item("seen in", Number.isInteger(label.documents) ? [counted(label.documents, "training document")] : []),
    ),
    el(
      ".choices.editing",
      {},
      !["agreed", "missed"].includes(status) && commandButton(reader, ".plain", accept),
      status !== "rejected" && commandButton(reader, ".plain", reject),
    ),
    // Last, since they come a moment later and must move no button.
    el("dl.swaps", {}, reader.relatives.rows()),
  );
}
