// Above and below the text: the title, the notices, and the tools for the current segment.

import { commandButton, commandFor, describeCommand, describeCommands } from "./commands.js";
import { button, counted, el, refill } from "./dom.js";
import { doubleIndexingNotice } from "./double.js";
import { refreshSoon } from "./navigation.js";
import { noteLine } from "./notes.js";

// The toolbar has a place for each of these keys, and shows whatever the key does now.
const TOOL_KEYS = { x: "noise", "/": "add", s: "cut", m: "join", c: "confirm", f: "last" };
const BLIND =
  "Suggestions are hidden, so that your labels are an independent check. " +
  "Add every label that applies with /, then confirm.";
const RELEASED =
  "It was released without review, with the labels that are marked “machine”. " +
  "Confirming replaces them with yours.";
const REPORT_HINT = "Download this document with its labels and evidence, as one HTML file";

export function paintHeader(reader) {
  const { view, review, header } = reader;
  if (review) return review.paintHeader();
  const commands = describeCommands(reader, ["open", "flag", "previous", "next"]);
  refill(header, [view.stamp, view.state.split, commands], () => {
    const [open, flag, ...steps] = commands.map((command) =>
      commandButton(reader, ".quiet", command, { keyShown: false }),
    );
    return [
      documentHeading(view),
      el(
        "nav",
        {},
        open,
        button(".quiet.editing", {}, () => reader.askPage("add", true), "Upload or paste"),
        button(".quiet", { title: REPORT_HINT }, () => saveReport(reader), "Report"),
        flag,
        steps,
      ),
    ];
  });
}

/** It is asked for like anything else, so it comes after the edits that are still unsaved. */
async function saveReport({ connection, view, complain }) {
  const report = await connection.ask("report", { id: view.id }).catch(complain);
  if (!report) return;
  const href = URL.createObjectURL(new Blob([report.html], { type: "text/html" }));
  el("a", { href, download: report.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function documentHeading(view) {
  const { id, title, state, model, blind, assignee, language, segments, waiting } = view;
  const standing = view.preliminary ? "preliminary" : "active";
  const facts = [
    id,
    language && `in ${language}`,
    counted(segments.length, "segment"),
    assignee && !state.double && `assigned to ${assignee}`,
    model ? `model ${model} (${standing})` : blind ? "without suggestions" : "no model",
    waiting !== null && `${waiting.toLocaleString("en")} waiting`,
  ];
  return el(
    ".heading",
    {},
    el("h1", { title, dir: "auto" }, title || id),
    el("p.facts", {}, el("span.tag", {}, state.split), facts.filter(Boolean).join(" · ")),
  );
}

/** The record's other columns: on one line, which opens into a table. */
export function paintFields({ view, review, fields: node }) {
  const fields = review ? [] : view.fields;
  refill(node, fields, () => {
    if (!fields.length) return [];
    const brief = fields.map(([name, text]) => el("span", {}, el("b", {}, name), text.slice(0, 80)));
    const rows = fields.map(([name, text]) => [el("dt", {}, name), el("dd", { dir: "auto" }, text)]);
    const open = Boolean(node.querySelector("details[open]"));
    return el("details", { open }, el("summary", { title: "Fields" }, brief), el("dl", {}, rows));
  });
}

export function paintNotices(reader) {
  const { view, verdicts } = reader;
  const { trains, split, trashed, unanchored } = view.state;
  const bare = !verdicts.labels.accepted.length && !verdicts.labels.complete;
  const { readOnly } = reader.config;
  const stillPossible = readOnly ? "" : " You can still add labels.";
  const toConfirm = verdicts.labels.complete ? "" : " Confirm the list when it is complete.";
  const double = doubleIndexingNotice(reader);
  const texts = [
    readOnly && "Read only: it takes a curator or an admin to correct a document.",
    trashed && "This document is in the trash, so no model learns from it until it is restored.",
    double || (view.blind && BLIND),
    !view.model && !view.blind && `There is no model yet, so nothing is predicted.${stillPossible}`,
    view.state.machine?.length > 0 && RELEASED,
    view.preliminary,
    view.caveat,
    !trains &&
      !trashed &&
      !readOnly &&
      `This is a ${split} document. Corrections are kept, but they never reach a model, ` +
        "so that scores stay honest.",
    // The line stays once a label is accepted, so that the text below does not jump.
    view.unlabelled &&
      !reader.review &&
      !view.blind &&
      !double &&
      !view.state.machine?.length &&
      !readOnly &&
      (bare
        ? "This document has no assigned labels until you accept some."
        : `Assigned labels are the ones you accepted.${toConfirm}`),
  ].filter(Boolean);
  refill(reader.notices, [texts, unanchored, view.notes], () => [
    texts.map((text) => el("p.notice", {}, text)),
    view.notes.map((note) => noteLine(reader, note)),
    unanchored.slice(0, 1).map((lost) => lostCorrection(reader, lost, unanchored.length)),
  ]);
}

function lostCorrection(reader, { key, summary, quote }, count) {
  const settle = async (span) => {
    await reader.connection.ask("place", { key, span }).catch(reader.complain);
    refreshSoon(reader, 0);
  };
  const text = `The text changed under ${counted(count, "correction")}. ${summary}: “${quote}”`;
  return el(
    "p.notice.lost",
    {},
    el("span", { title: text }, text),
    button(".plain.editing", {}, () => settle(reader.segment.span), "Move to this segment"),
    button(".plain.editing", {}, () => settle(null), "Drop"),
  );
}

export function paintTools(reader) {
  const keys = reader.segment ? Object.keys(TOOL_KEYS) : [];
  const tools = keys.map((key) => describeCommand(reader, commandFor(reader, key).id));
  refill(reader.tools, tools, () => {
    if (!tools.length) return el("p.hint", {}, "This document has no text.");
    return tools.map((tool, at) => commandButton(reader, `.quiet.${TOOL_KEYS[keys[at]]}`, tool));
  });
}
