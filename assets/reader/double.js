// A document that two people index: what to say of it, and their lists when they differ.

/** The line above the text, or null. */
export function doubleIndexingNotice({ view, config }) {
  const { stage, people, finishedBy } = view.state.double ?? {};
  const both = people?.join(" and ");
  if (stage === "differs") {
    return `${both} differ. The labels that both gave are ticked. Decide on the rest, then confirm.`;
  }
  if (stage !== "waiting") return null;
  if (finishedBy === config.user) {
    return "Your list is saved. It stays hidden, and no model learns from it, until the second is done.";
  }
  const whose = people.includes(config.user) ? "" : `Your edits go under the name ${config.user}. `;
  return (
    `${both} each index this document without seeing suggestions or each other's labels. ` +
    `${whose}Add every label that applies with /, then confirm.`
  );
}

/** While two lists differ: each label in them, with who gave it, or null if everyone did. */
export function disputedLabels(view) {
  const lists = Object.entries(view.state.double?.lists ?? {});
  const givers = (id) => lists.filter(([, ids]) => ids.includes(id)).map(([name]) => name);
  const rows = lists.flatMap(([, ids]) => ids).map((id) => [id, givers(id)]);
  rows.sort(([, one], [, other]) => one.length - other.length);
  return new Map(rows.map(([id, names]) => [id, names.length < lists.length ? names : null]));
}
