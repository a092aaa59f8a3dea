// The key list: what each key would do now, from the command table.

import { boundCommands } from "./commands.js";
import { button, el, keycap, showDialog } from "./dom.js";

const MARKS =
  "✎ corrected by a person · ≈ derived from the document's labels · ✓ predicted, and accepted · " +
  "+ predicted, not assigned · ! missed · ? awaiting you · × rejected";

export function showHelp(reader) {
  const commands = boundCommands(reader);
  const row = ({ caps, help, reason }) => {
    const properties = { classes: [reason && "unavailable"], title: reason };
    return [el("dt", properties, caps.slice(0, 2).map(keycap)), el("dd", properties, help)];
  };
  const groups = [...new Set(commands.map(({ group }) => group))].map((title) =>
    el(
      title === "Correct" ? "section.editing" : "section",
      {},
      el("h3", {}, title),
      el("dl", {}, commands.filter(({ group }) => group === title).map(row)),
    ),
  );
  const close = button(".plain", {}, () => dialog.close(), "Close", keycap("Esc"));
  const footer = el("footer", {}, el("span", {}, MARKS), close);
  const dialog = showDialog(reader, "help", "Keys", el(".groups", {}, groups), footer);
  dialog.addEventListener("keydown", (event) => event.key === "?" && dialog.close());
}
