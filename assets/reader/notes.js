// Notes for colleagues: flagging the open document, proposing a term, and those that are open.

import { button, el, showDialog } from "./dom.js";
import { refreshSoon } from "./navigation.js";

export function flagDocument(reader) {
  const text = noteField("textarea", "What should be looked at?", { required: true });
  const recipient = noteField("input", "For", { placeholder: "Anyone", list: "colleagues" });
  const names = el("datalist", { id: "colleagues" });
  const offer = (found) => names.append(...found.map((value) => el("option", { value })));
  reader.connection.ask("colleagues").then(offer, reader.complain);
  const send = () => ["flag", { text: text.control.value, recipient: recipient.control.value }];
  const done = "Flagged. The note is on the Inbox page.";
  showNoteForm(reader, "Flag this document", [text, recipient, names], "Flag", send, done);
}

export function proposeTerm(reader, typed) {
  const term = noteField("input", "Term", { value: typed.trim(), required: true, maxlength: 200 });
  const text = noteField("textarea", "Why is it needed?");
  const send = () => ["propose", { term: term.control.value, text: text.control.value }];
  const done = "Proposed. It waits on the Labels page.";
  showNoteForm(reader, "Propose a term", [term, text], "Propose", send, done);
}

/** A line above the text for one open note. */
export function noteLine(reader, { id, heading, text, term }) {
  const resolve = async () => {
    await reader.connection.ask("resolve", { note: id }).catch(reader.complain);
    refreshSoon(reader, 0);
  };
  return el(
    "p.notice.from-colleague",
    {},
    el("span", { dir: "auto" }, el("b", {}, heading), " ", text),
    !term && button(".plain.editing", {}, resolve, "Resolve"),
  );
}

function noteField(tag, title, properties = {}) {
  return el("label", {}, title, el(tag, { dir: "auto", autocomplete: "off", ...properties }));
}

/** The dialog stays until the note is stored, so that a refusal loses nothing that was typed. */
function showNoteForm(reader, title, fields, verb, request, done) {
  const { id } = reader.view;
  const refusal = el("span.refusal", { role: "alert" });
  const submit = el("button.primary", { type: "submit" }, verb);
  const cancel = button(".plain", {}, () => dialog.close(), "Cancel");
  const form = el("form", {}, fields, el("footer", {}, refusal, cancel, submit));
  const dialog = showDialog(reader, "note-form", title, el("h2", {}, title), form);
  form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [kind, given] = request();
    try {
      await reader.connection.ask(kind, { id, ...given });
    } catch (error) {
      refusal.textContent = error.message;
      return;
    }
    dialog.close();
    reader.tell(done);
    if (reader.view) refreshSoon(reader, 0);
  });
}
