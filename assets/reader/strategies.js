// Every strategy's labels side by side, with their differences and the true labels marked.

import { button, el, refill, scoreText } from "./dom.js";
import { chooseLabel, predictAgain } from "./navigation.js";

const LEGEND = [
  "✓ true label",
  "+ selected, but not true",
  "◆ selected here, but not by every strategy",
  "faint: not selected",
];

export class StrategyTab {
  node = el(".strategies");
  #asked = null;
  #answer = null;

  constructor(reader) {
    this.reader = reader;
  }

  paint() {
    const { reader } = this;
    const { view } = reader;
    this.#fetch();
    const columns = this.#answer?.document === view.id ? this.#answer.columns : null;
    const known = reader.verdicts.labels;
    refill(this.node, [columns, known, view.strategy, view.model], () => {
      if (view.blind) return el("p.hint", {}, "Suggestions are hidden here.");
      if (!view.model) return el("p.hint", {}, "Strategies can be compared once there is a model.");
      if (!columns) return el("p.hint", {}, "Comparing…");
      return [
        el(
          ".columns",
          {},
          columns.map((column) => strategyColumn(reader, column, columns)),
        ),
        el(
          "p.hint.legend",
          {},
          LEGEND.map((text) => el("span", {}, text)),
        ),
      ];
    });
  }

  async #fetch() {
    const { view, connection, complain } = this.reader;
    const asked = JSON.stringify([view.id, view.model, view.rare, view.more, view.state.layout]);
    if (asked === this.#asked || !view.model) return;
    this.#asked = asked;
    const given = { id: view.id, rare: view.rare, more: view.more };
    const columns = await connection.ask("strategies", given).catch(complain);
    if (asked !== this.#asked) return;
    this.#answer = { document: view.id, columns };
    this.reader.paint();
  }
}

function strategyColumn(reader, { strategy, labels }, columns) {
  const { accepted, rejected, complete } = reader.verdicts.labels;
  const right = labels.filter(({ id }) => accepted.includes(id)).length;
  const row = ({ id, name, score, selected }) => {
    const truth = accepted.includes(id);
    const wrong = selected && !truth && (complete || rejected.includes(id));
    const selects = (column) => column.labels.some((label) => label.id === id && label.selected);
    const listed = reader.listed.includes(id);
    return el(
      "li",
      { classes: [!selected && "weak", truth && "true"], title: `${name} · id ${id}` },
      el("i", { classes: [truth ? "agree" : "extra"] }, truth ? "✓" : wrong && "+"),
      button(".name", { disabled: !listed }, () => chooseLabel(reader, id), name),
      el("i.differs", {}, selected && !columns.every(selects) && "◆"),
      el("span.score", {}, scoreText(score)),
    );
  };
  const inUse = strategy === reader.view.strategy;
  const properties = { "aria-pressed": String(inUse), title: "Use this strategy here" };
  return el(
    ".column",
    {},
    button(
      ".strategy",
      properties,
      () => predictAgain(reader, { strategy }),
      el("b", {}, strategy),
      accepted.length > 0 && el("small", {}, `${right} of ${accepted.length} true`),
    ),
    el("ol", {}, labels.map(row)),
  );
}
