// A button that has the server write a file, and then saves it. See laff_core/api/downloads.py.
const UNREACHABLE = "The server cannot be reached. Try again when it is back.";
const LOGGED_OUT = "Your login has ended. Reload the page, and log in again.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function ask(address) {
  const answer = await fetch(address).catch(() => null);
  if (answer?.ok) return answer.json();
  if (answer?.status === 401) throw new Error(LOGGED_OUT);
  // Anything but plain text is a proxy's own error page.
  const isOurs = answer?.headers.get("content-type")?.startsWith("text/plain");
  throw new Error(isOurs ? await answer.text() : UNREACHABLE);
}

/** A notice that stays until it is closed: beside its button, or on the page if that has gone. */
function notify(button, role, text) {
  const close = element("button", { type: "button", ariaLabel: "Dismiss" }, "×");
  const notice = element("div", { className: "laff-download-notice", popover: "manual" });
  notice.append(element("p", { role }, text), close);
  close.onclick = () => {
    button.focus();
    notice.remove();
  };
  const { color, colorScheme, fontFamily } = getComputedStyle(document.querySelector(".stApp"));
  Object.assign(notice.style, { color, colorScheme, fontFamily });
  const home = button.checkVisibility() ? button.parentElement : document.body;
  home.append(notice);
  notice.showPopover();
}

async function download(button, { start, name }) {
  if (button.ariaBusy) return;
  for (const notice of document.querySelectorAll(".laff-download-notice")) notice.remove();
  button.ariaBusy = "true";
  try {
    let state = await ask(start);
    while (!state.file) {
      button.dataset.progress = state.fraction ? `${Math.floor(state.fraction * 100)}%` : "…";
      state = await ask(state.status);
    }
    element("a", { href: state.file, download: name }).click();
    if (state.notes.length) notify(button, "status", state.notes.join(" "));
  } catch (error) {
    notify(button, "alert", `${name} was not saved. ${error.message}`);
  } finally {
    button.ariaBusy = null;
    delete button.dataset.progress;
  }
}

export default function ({ parentElement, data }) {
  // In the page's head, since a notice may outlive its button. STYLE is download.css.
  if (!document.getElementById("laff-download-style")) {
    document.head.append(element("style", { id: "laff-download-style" }, STYLE));
  }
  const button =
    parentElement.querySelector(".laff-download") ??
    parentElement.appendChild(element("button", { type: "button" }));
  Object.assign(button, {
    className: `laff-download ${data.type}${data.icon ? " with-icon" : ""}`,
    textContent: data.label,
    title: data.help ?? "",
    disabled: data.disabled,
    onclick: () => download(button, data),
  });
}
