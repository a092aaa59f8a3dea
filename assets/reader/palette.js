// Search as you type, for a label or a document. The server does the searching.

import { OFFLINE } from "./connection.js";
import { button, counted, el, fill, keycap, showDialog } from "./dom.js";
import { judgeOnDocument, judgeOnSegment } from "./edits.js";
import { openAfresh } from "./navigation.js";
import { proposeTerm } from "./notes.js";
import { scrollWithin } from "./segments.js";
import { documentLabels } from "./verdicts.js";

const TYPING_PAUSE_MS = 60;
// The hits for earlier text stay this long, so that the list does not flicker while one types.
const STALE_HITS_MS = 400;
const OFFLINE_HITS = 10;
const HIT_KEYS = { ArrowDown: 1, ArrowUp: -1, Enter: 0 };

/** Add a label to a segment or, if that is null, to the document. */
export function findLabel(reader, segment) {
  const hitOf = ({ id, documents }) => ({
    id,
    name: reader.name(id),
    definition: reader.definition(id),
    documents,
    parents: [],
  });
  const placeOf = ({ parents }) => parents.length > 0 && `in ${parents.join(" · ")}`;
  const likely = () => documentLabels(reader).filter(({ ticked }) => ticked === Boolean(segment));
  showPalette(reader, {
    title: `Add a label to ${segment ? `segment ${reader.cursor + 1}` : "the document"}`,
    placeholder: "Name, synonym, id or words of a definition",
    nothing: "No label matches. You can propose one below, or make it on the Labels page.",
    otherwise: { label: "Propose a term", run: (typed) => proposeTerm(reader, typed) },
    search: (query) =>
      query.trim() ? reader.connection.ask("labels", { query }) : likely().map(hitOf),
    offline: {
      note: `${OFFLINE}, so only the labels of documents that you have opened are searched.`,
      search: (query) => (query.trim() ? knownLabels(reader, query) : likely()).map(hitOf),
    },
    describe: (hit) => ({
      name: [hit.name, hit.synonym && el("span.synonym", {}, hit.synonym)],
      detail: [placeOf(hit), hit.excerpt || hit.definition].filter(Boolean).join(" — "),
      aside: hit.documents > 0 && counted(hit.documents, "document"),
    }),
    choose: (hit) => {
      reader.names.set(hit.id, hit.name);
      reader.definitions.set(hit.id, hit.definition);
      if (segment) return judgeOnSegment(reader, "add", hit.id, segment);
      reader.label = hit.id;
      judgeOnDocument(reader, "add", hit.id);
      reader.labelPane.reveal();
    },
  });
}

/** The labels seen in this tab whose names have all of the words, shortest name first. */
function knownLabels({ names }, query) {
  const words = query.toLowerCase().split(/\s+/);
  return [...names]
    .filter(([, name]) => words.every((word) => name.toLowerCase().includes(word)))
    .sort(([, one], [, other]) => one.length - other.length)
    .slice(0, OFFLINE_HITS)
    .map(([id]) => ({ id }));
}

export function findDocument(reader) {
  showPalette(reader, {
    title: "Open a document",
    placeholder: "Title, id or words in the text",
    nothing: "No document matches.",
    search: (query) => reader.connection.ask("documents", { query }),
    offline: { note: `${OFFLINE}, so documents cannot be searched.`, search: () => [] },
    describe: (hit) => ({ name: hit.title || hit.excerpt, detail: hit.id, aside: hit.split }),
    choose: (hit) => openAfresh(reader, hit.id),
  });
}

function showPalette(reader, options) {
  const { title, placeholder, nothing, search, offline, describe, choose, otherwise } = options;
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
  const giveUp = () => {
    dialog.close();
    otherwise.run(input.value);
  };
  const other = otherwise && button(".link", {}, giveUp, otherwise.label);
  const footer = el("footer", {}, keys, keycap("Esc"), " close", other);
  const definition = el("p.definition", { dir: "auto", hidden: true });
  // The keys stay with the search box.
  definition.addEventListener("mousedown", (event) => event.preventDefault());
  const parts = [el("h2", {}, title), input, list, definition, footer];
  const dialog = showDialog(reader, "palette", title, ...parts);
  let hits = [];
  let active = 0;
  let note = null;
  let wasLost = false;
  let searches = 0;
  let [typingTimer, staleTimer] = [null, null];
  // The keys that act on the hits wait for those of what was typed.
  let pending = true;

  function finish(hit) {
    dialog.close();
    choose(hit);
  }

  function paint() {
    const rows = hits.map((hit, at) => hitRow(hit, at, at === active, describe(hit), finish));
    fill(list, note && el("p.nothing", {}, note), rows);
    definition.hidden = !hits.some((hit) => hit.definition);
    fill(definition, hits[active]?.definition || el("span.hint", {}, "It has no definition."));
    definition.scrollTop = 0;
    input.setAttribute("aria-activedescendant", `hit-${active}`);
    if (rows[active]) scrollWithin(list, rows[active], "nearest");
  }

  function show(found, remark) {
    [hits, active, note] = [found, 0, remark];
    paint();
  }

  function lookAfter(delay) {
    const number = ++searches;
    [pending, wasLost] = [true, reader.connection.timedOut];
    clearTimeout(typingTimer);
    staleTimer ??= setTimeout(() => show([], "Searching…"), STALE_HITS_MS);
    typingTimer = setTimeout(async () => {
      const query = input.value;
      let [found, remark] = [[], wasLost && offline.note];
      try {
        found = await (wasLost ? offline.search(query) : search(query));
      } catch (error) {
        remark = error.message;
      }
      if (number !== searches || !dialog.open) return;
      clearTimeout(staleTimer);
      [pending, staleTimer] = [false, null];
      // benchmarks/latency.py waits for this.
      list.dataset.query = query;
      show(found, remark || (!found.length && query.trim() && nothing));
      reader.keyboard.drain();
    }, delay);
  }

  dialog.waits = (key) => pending && key in HIT_KEYS;
  dialog.onTrouble = () => wasLost !== reader.connection.timedOut && lookAfter(0);
  input.addEventListener("input", () => lookAfter(TYPING_PAUSE_MS));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !(event.key in HIT_KEYS)) return;
    event.preventDefault();
    if (!hits.length) {
      // The keys after this one took it that a hit was chosen.
      if (reader.keyboard.waiting) show([], `${note || ""} ${reader.keyboard.clear()}`);
    } else if (event.key === "Enter") {
      finish(hits[active]);
    } else {
      active = (active + HIT_KEYS[event.key] + hits.length) % hits.length;
      paint();
    }
  });
  lookAfter(0);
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
