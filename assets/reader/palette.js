// Search as you type, for a label or a document. The server does the searching.

import { counted, el, fill, keycap, showDialog } from "./dom.js";
import { judgeOnDocument, judgeOnSegment } from "./edits.js";
import { openAfresh } from "./navigation.js";
import { scrollWithin } from "./segments.js";
import { documentLabels } from "./verdicts.js";

const TYPING_PAUSE_MS = 60;

/** Add a label to the current segment, or to the document when `zone` is "labels". */
export function findLabel(reader, zone = reader.zone) {
  const segment = zone === "labels" ? null : reader.segment;
  showPalette(reader, {
    title: `Add a label to ${segment ? `segment ${reader.cursor + 1}` : "the document"}`,
    placeholder: "Name, synonym or id",
    nothing: "No label matches. New labels are made on the Labels page.",
    search: (query) =>
      query.trim()
        ? reader.connection.ask("labels", { query })
        : documentLabels(reader)
            .filter((label) => label.ticked === Boolean(segment))
            .map(({ id, documents }) => ({ id, name: reader.name(id), documents, parents: [] })),
    describe: (hit) => ({
      name: [hit.name, hit.synonym && el("span.synonym", {}, hit.synonym)],
      detail: hit.parents.length > 0 && `in ${hit.parents.join(" · ")}`,
      aside: hit.documents >= 0 && counted(hit.documents, "document"),
    }),
    choose: (hit) => {
      reader.names.set(hit.id, hit.name);
      if (segment) return judgeOnSegment(reader, "add", hit.id, segment);
      reader.label = hit.id;
      judgeOnDocument(reader, "add", hit.id);
      reader.labelPane.reveal();
    },
  });
}

export function findDocument(reader) {
  showPalette(reader, {
    title: "Open a document",
    placeholder: "Title, id or words in the text",
    nothing: "No document matches.",
    search: (query) => reader.connection.ask("documents", { query }),
    describe: (hit) => ({ name: hit.title || hit.excerpt, detail: hit.id, aside: hit.split }),
    choose: (hit) => openAfresh(reader, hit.id),
  });
}

function showPalette(reader, { title, placeholder, nothing, search, describe, choose }) {
  const input = el("input", {
    placeholder,
    role: "combobox",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": title,
    "aria-expanded": "true",
    "aria-controls": "hits",
  });
  const list = el(".hits", { id: "hits", role: "listbox" });
  const keys = [keycap("↑"), keycap("↓"), " move ", keycap("Enter"), " choose "];
  const footer = el("footer", {}, keys, keycap("Esc"), " close");
  const dialog = showDialog(reader, "palette", title, el("h2", {}, title), input, list, footer);
  let hits = [];
  let active = 0;
  let timer = null;
  // Enter may come before the hits for what was typed: it then waits for them.
  let entered = false;

  function finish(hit) {
    dialog.close();
    choose(hit);
  }

  function paint() {
    const rows = hits.map((hit, at) => hitRow(hit, at, at === active, describe(hit), finish));
    fill(list, rows, !hits.length && input.value.trim() && el("p.nothing", {}, nothing));
    input.setAttribute("aria-activedescendant", `hit-${active}`);
    if (rows[active]) scrollWithin(list, rows[active], "nearest");
  }

  async function look() {
    const query = input.value;
    const found = (await Promise.resolve(search(query)).catch(reader.complain)) ?? [];
    if (query !== input.value || !dialog.open) return;
    [hits, active] = [found, 0];
    list.dataset.query = query;
    paint();
    if (entered && hits.length) finish(hits[0]);
    entered = false;
  }

  input.addEventListener("input", () => {
    entered = false;
    clearTimeout(timer);
    timer = setTimeout(look, TYPING_PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      active = (active + step + hits.length) % hits.length;
      paint();
    } else if (event.key !== "Enter") return;
    else if (list.dataset.query !== input.value) entered = true;
    else if (hits.length) finish(hits[active]);
    event.preventDefault();
  });
  look();
}

function hitRow(hit, at, active, { name, detail, aside }, finish) {
  const properties = { id: `hit-${at}`, role: "option", "aria-selected": String(active) };
  return el(
    ".hit",
    { ...properties, title: `id ${hit.id}`, onclick: () => finish(hit) },
    el("div", {}, el(".name", {}, name), detail && el(".detail", {}, detail)),
    el(".aside", {}, aside),
  );
}
