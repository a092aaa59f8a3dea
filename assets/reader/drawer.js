// The tabs under the document. Only the open one is fetched or drawn.

import { commandButton, describeCommands } from "./commands.js";
import { counted, el, fill, refill } from "./dom.js";
import { labelMarks } from "./labels.js";
import { chooseLabel, placeCursor } from "./navigation.js";
import { SimilarTab } from "./similar.js";
import { keep } from "./storage.js";
import { StrategyTab } from "./strategies.js";

// Each is also the command that opens it.
const TABS = ["heatmap", "strategies", "similar"];
// Plotly holds up the keys while it draws, so it waits until they rest.
const HEATMAP_PAUSE_MS = 200;

export class Drawer {
  #tabs = el(".tabs", { role: "tablist" });
  #saving = el("span.saving", { role: "status" });
  #buttons = el(".history");
  #body = el(".tab-body", { role: "tabpanel" });
  #heatmap = { asked: null, labels: [], timer: null, linked: new WeakSet() };

  constructor(reader) {
    this.reader = reader;
    this.strategies = new StrategyTab(reader);
    this.similar = new SimilarTab(reader);
    const bar = el(".tab-bar", {}, this.#tabs, this.#saving, this.#buttons);
    this.node = el("section.drawer", {}, bar, this.#body);
  }

  toggle(tab) {
    const { reader } = this;
    reader.tab = reader.tab === tab ? null : tab;
    if (reader.tab === "similar") reader.zone = "similar";
    else if (reader.zone === "similar") reader.zone = "segments";
    keep("laff:tab", reader.tab);
    placeCursor(reader, reader.cursor);
  }

  paint() {
    const { reader } = this;
    const { tab, connection } = reader;
    const tabs = describeCommands(reader, TABS);
    const buttons = describeCommands(reader, ["undo", "redo", "help"]);
    refill(this.#tabs, [tab, tabs], () => tabs.map((command) => this.#tab(command)));
    refill(this.#buttons, buttons, () => buttons.map((x) => commandButton(reader, ".quiet", x)));
    const open = { strategies: this.strategies, similar: this.similar }[tab];
    if (this.#body.firstChild !== (open?.node ?? null)) fill(this.#body, open?.node);
    open?.paint();
    this.#askForHeatmap();

    const waiting = connection.outbox.length;
    const state = waiting ? (connection.stalled ? "stalled" : "saving") : "saved";
    this.#saving.dataset.state = state;
    this.#saving.textContent = {
      saved: this.reader.editCount ? "Saved" : "",
      saving: "Saving…",
      stalled: `${counted(waiting, "edit")} not saved yet`,
    }[state];
  }

  /** The page draws the heatmap, with Plotly. A click on a cell comes back to the text. */
  linkHeatmap(target) {
    const plot = target.closest?.(".st-key-reader_heatmap .js-plotly-plot");
    if (!plot?.on || this.#heatmap.linked.has(plot)) return;
    this.#heatmap.linked.add(plot);
    plot.on("plotly_click", ({ points: [{ x, y, data }] }) => {
      const { reader } = this;
      const id = this.#heatmap.labels[y];
      // In a long document a cell is several segments, of which the strongest is wanted.
      const first = x - (data.dx + 1) / 2;
      const shares = reader.view.labels.find((label) => label.id === id)?.attention ?? [];
      const within = shares.filter(([at]) => at >= first && at < first + data.dx);
      const [strongest] = within.toSorted((a, b) => b[1] - a[1])[0] ?? [first];
      chooseLabel(reader, id);
      placeCursor(reader, Math.min(strongest, reader.view.segments.length - 1), "center");
    });
  }

  #tab(command) {
    const tab = commandButton(this.reader, ".tab", command, { keyShown: false });
    return Object.assign(tab, { role: "tab", ariaSelected: String(command.id === this.reader.tab) });
  }

  #askForHeatmap() {
    const { view, tab, connection, complain } = this.reader;
    const { id, model, strategy, rare, more, state } = view;
    const wanted = tab === "heatmap" && { id, strategy, rare, more };
    const given = wanted ? { ...wanted, marks: labelMarks(this.reader) } : { id: null };
    const asked = JSON.stringify(given.id && [given, model, state.layout]);
    if (asked === (this.#heatmap.asked ?? "null")) return;
    this.#heatmap.asked = asked;
    clearTimeout(this.#heatmap.timer);
    const ask = async () => {
      this.#heatmap.labels = (await connection.ask("heatmap", given).catch(complain)) ?? [];
    };
    this.#heatmap.timer = setTimeout(ask, given.id ? HEATMAP_PAUSE_MS : 0);
  }
}
