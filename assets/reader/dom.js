// Building elements. Strings only ever become text nodes, so users' text cannot be markup.

/** el("button.chip.on", {title, onclick}, "text", child). Empty children and values are skipped. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.className = [...classes, ...(properties.classes ?? [])].filter(Boolean).join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (name === "classes" || value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return node;
}

/** Rebuild a node only if what it shows has changed. The focus stays at its place in the node. */
export function refill(node, shown, build) {
  const signature = JSON.stringify(shown);
  if (node.signature === signature) return;
  node.signature = signature;
  const focused = node.getRootNode().activeElement;
  const place = node.contains(focused) ? [...node.querySelectorAll("button")].indexOf(focused) : -1;
  fill(node, build());
  if (place < 0) return;
  const buttons = [...node.querySelectorAll("button")];
  // The same command may have moved, as when a button appeared before it.
  const { command } = focused.dataset;
  const same = command && buttons.find(({ dataset }) => dataset.command === command);
  (same || buttons[place] || node.closest(".reader")).focus({ preventScroll: true });
}

export function button(selector, properties, onclick, ...children) {
  const press = (event) => {
    event.stopPropagation();
    onclick(event);
  };
  return el(`button${selector}`, { type: "button", ...properties, onclick: press }, ...children);
}

export const keycap = (text) => el("kbd", {}, String(text));

export const scoreText = (score) => (score >= 0.995 ? "1.0" : score.toFixed(2).slice(1));

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const openDialog = (reader) => reader.root.querySelector("dialog[open]");

/**
 * Show a modal dialog that removes itself and keeps its keys from Streamlit's shortcuts.
 *
 * It may be given `waits(key)`, to hold a key back, and `onTrouble()`, to follow the connection.
 */
export function showDialog(reader, kind, label, ...children) {
  const dialog = el(`dialog.${kind}`, { "aria-label": label }, ...children);
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("close", () => {
    dialog.remove();
    // The browser gives the focus back, unless the control that had it has been redrawn.
    if (document.activeElement === document.body) reader.focus();
    reader.keyboard.drain();
  });
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  reader.root.append(dialog);
  dialog.showModal();
  return dialog;
}
