// The key handler, with a type-ahead buffer: keys that come while something loads wait their turn,
// in order, and act on what then shows.

import { commandFor, commandNamed, isBound, whyNot } from "./commands.js";
import { counted, el, keycap, openDialog, refill } from "./dom.js";

const CONTROL_KEYS = /^(Enter| |Arrow.*|Home|End)$/;

export class Keyboard {
  node = el(".type-ahead", { role: "status" });
  /** Each has a key's `name` and the `key` as typed, or else a clicked button's `command`. */
  #buffer = [];
  #draining = false;
  /** Whether Tab put the focus where it is. A control that a click left it on takes no keys. */
  #tabbed = false;

  constructor(reader, signal) {
    this.reader = reader;
    const options = { signal, capture: true };
    addEventListener("keydown", (event) => this.#onKey(event), options);
    addEventListener("pointerdown", () => (this.#tabbed = false), options);
  }

  get waiting() {
    return this.#buffer.length > 0;
  }

  /** Run a command as its button does, after the keys that are waiting. */
  run(id) {
    this.#buffer.push({ command: commandNamed(id) });
    this.drain();
  }

  /** Act on the waiting keys, up to the first that has to wait longer. */
  drain() {
    if (this.#draining) return;
    this.#draining = true;
    try {
      while (this.#buffer.length && !this.#mustWait(this.#buffer[0])) {
        this.#perform(this.#buffer.shift());
      }
    } finally {
      this.#draining = false;
    }
    const count = this.#buffer.length;
    const waiting = [`${counted(count, "key")} waiting. `, keycap("Esc"), " cancels"];
    refill(this.node, count, () => count > 0 && el("p", {}, waiting));
  }

  /** Drop the waiting keys, as what they were meant for is not coming. Returns words for that. */
  clear() {
    const { length } = this.#buffer.splice(0);
    this.drain();
    return length ? `${counted(length, "waiting key")} ${length > 1 ? "were" : "was"} dropped.` : "";
  }

  #onKey(event) {
    const { reader } = this;
    if (event.key === "Tab") this.#tabbed = true;
    if (this.#isForThePage(event)) return;
    const press = { name: keyName(event), key: event.key };
    const { waiting } = this;
    if (press.name === "Escape" && (waiting || (reader.loading && reader.connection.stalled))) {
      return reader.stopWaiting("Cancelled.");
    }
    const dialog = openDialog(reader);
    if (waiting) {
      // An earlier key may open a dialog, so text waits too.
      if (!isBound(press.name) && !isTyping(press)) return;
    } else if (dialog ? !dialog.waits?.(press.key) : !this.#isCommand(event, press)) return;
    // Streamlit has shortcuts of its own on r and c.
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat && (waiting || reader.busy || !this.#repeats(press))) return;
    if (!dialog) reader.focus();
    this.#buffer.push(press);
    this.drain();
  }

  #isForThePage(event) {
    const [target] = event.composedPath();
    if (this.reader.departed || event.isComposing) return true;
    if (openDialog(this.reader)) return false;
    if (document.querySelector('[role="dialog"], [role="listbox"], [role="menu"]')) return true;
    return target.matches?.('input:not([type="range"]), textarea, select, [contenteditable]');
  }

  /** Whether the key is bound, and not one that the focused control needs. */
  #isCommand(event, { name, key }) {
    const [target] = event.composedPath();
    if (!isBound(name)) return false;
    if (!this.#tabbed || !CONTROL_KEYS.test(key)) return true;
    if (!target.matches?.("button, a, summary, input")) return true;
    const isOwnButton = target.matches("button") && this.reader.root.contains(target);
    return isOwnButton && !["Enter", " "].includes(key);
  }

  #repeats({ name }) {
    return commandFor(this.reader, name)?.group === "Move";
  }

  #mustWait({ name, key, command }) {
    const { reader } = this;
    const dialog = openDialog(reader);
    if (dialog && !command) return Boolean(dialog.waits?.(key));
    command ??= commandFor(reader, name);
    if (command?.immediate) return false;
    return reader.busy || Boolean(reader.view && command?.waits?.(reader));
  }

  #perform(press) {
    const { reader } = this;
    const dialog = openDialog(reader);
    if (dialog && !press.command) return replayInDialog(dialog, press);
    const command = press.command ?? commandFor(reader, press.name);
    if (!command) return;
    const reason = whyNot(reader, command);
    if (reason) reader.tell(reason);
    else command.run(reader, press.name);
  }
}

/** A key's name in the command table, such as "x", "Space", "Shift+1" or "Ctrl+z". */
function keyName({ key = "", code, shiftKey, ctrlKey, metaKey, altKey }) {
  const shift = shiftKey ? "Shift+" : "";
  // Some layouts need AltGr, which Windows reports as Ctrl and Alt, for [ and ].
  if ((ctrlKey || metaKey) && !altKey) return `Ctrl+${shift}${key.toLowerCase()}`;
  if (altKey && !"[]".includes(key)) return `Alt+${key}`;
  const name = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
  // Shift+7 is / on many layouts, so what a key types comes before its place.
  const digit = !isBound(name) && code?.match(/^Digit(\d)$/)?.[1];
  return digit ? shift + digit : name;
}

function isTyping({ name, key }) {
  return key === "Backspace" || (key.length === 1 && !name.startsWith("Ctrl+"));
}

/** The browser does nothing by default for a replayed key, so its text is put in here. */
function replayInDialog(dialog, press) {
  const { key } = press;
  const input = dialog.querySelector("input");
  const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
  if (!(input ?? dialog).dispatchEvent(event) || !input || !isTyping(press)) return;
  input.value = key === "Backspace" ? input.value.slice(0, -1) : input.value + key;
  input.dispatchEvent(new Event("input"));
}
