// The fewer/more control. It acts on this tab at once, and on the project when it is saved.

import { button, el, refill } from "./dom.js";
import { predictAgain } from "./navigation.js";

const SAVE_HINT = "Commands, the API, exports and everyone's pages will then select like this";
const UNSAVED_HINT = "Reports and exports keep to the project's setting, which an admin can change";

export class ThresholdControl {
  #slider = el("input", { type: "range", min: -1, max: 1, step: 0.1, "aria-label": "More labels" });
  #row = el("label.dial", {}, el("span", {}, "fewer"), this.#slider, el("span", {}, "more"));
  #state = el("span");
  node = el(".threshold", {}, this.#state, this.#row);

  constructor(reader) {
    this.reader = reader;
    this.#slider.addEventListener("input", () => tryThreshold(reader, +this.#slider.value));
    // A focused slider would keep the arrow keys.
    this.#slider.addEventListener("pointerup", () => this.#slider.blur());
  }

  paint() {
    const { view, options, config } = this.reader;
    const more = options.more ?? view.more;
    this.node.hidden = !view.model;
    this.#slider.value = more;
    this.#row.title = `Moves the threshold for segments and documents. Now at ${more}`;
    const unsaved = more !== view.savedMore;
    refill(this.#state, [unsaved, config.mayConfigure], () => {
      if (!unsaved) return null;
      if (!config.mayConfigure) return el("span", { title: UNSAVED_HINT }, "In this tab only");
      return button(".link", { title: SAVE_HINT }, () => this.#save(), "Save for the project");
    });
  }

  async #save() {
    const { reader } = this;
    const more = reader.options.more ?? reader.view.more;
    try {
      await reader.connection.ask("threshold", { more });
    } catch (error) {
      return reader.complain(error);
    }
    reader.tell("Saved. The whole project now selects like this.");
    // The tab follows the project again, unless the control has moved meanwhile.
    predictAgain(reader, reader.options.more === more ? { more: null } : {});
  }
}

export function moveThreshold(reader, step) {
  const more = (reader.options.more ?? reader.view.more) + step;
  tryThreshold(reader, Math.min(Math.max(Math.round(more * 10) / 10, -1), 1));
}

function tryThreshold(reader, more) {
  predictAgain(reader, { more });
  reader.paint();
}
