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

/** Rebuild a node only if what it shows has changed, which keeps hover, focus and selection. */
export function refill(node, shown, build) {
  const signature = JSON.stringify(shown);
  if (node.signature === signature) return;
  node.signature = signature;
  fill(node, build());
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

/** Show a modal dialog that removes itself and keeps its keys from Streamlit's shortcuts. */
export function showDialog(reader, kind, label, ...children) {
  const dialog = el(`dialog.${kind}`, { "aria-label": label }, ...children);
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  reader.root.append(dialog);
  dialog.showModal();
  return dialog;
}
