// The table of documents by labels. Users' text only ever becomes text nodes.

const STATUSES = {
  checked: { mark: "✎", meaning: "checked by a person" },
  imported: { mark: "■", meaning: "imported with the document" },
  suggested: { mark: "?", meaning: "suggested by the model" },
};

function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const sentences = (count, kind) => `${count} ${kind} sentence${count === 1 ? "" : "s"}`;

function legend({ summary, checkedOnly, columns }) {
  const statuses = Object.keys(STATUSES).filter((x) => columns.some(({ totals }) => totals[x]));
  const entry = (status) =>
    make("span", {}, make("i", { className: `mark ${status}` }, STATUSES[status].mark), status);
  const figures = checkedOnly ? "Figures count sentences" : "Figures count sentences, + unchecked";
  const parts = [make("b", {}, summary), ...statuses.map(entry), make("span", {}, figures)];
  return make("p", { className: "legend" }, ...parts);
}

function columnHead({ id, name, about }, send) {
  const title = [`${name} · id ${id}`, about, "Click to show only this label."];
  const properties = { title: title.filter(Boolean).join("\n\n"), onclick: () => send("label", id) };
  return make("th", { scope: "col" }, make("button", properties, make("span", {}, name)));
}

function totalCell({ totals }) {
  const counts = Object.keys(STATUSES).filter((status) => totals[status]);
  const title = counts.map((status) => `${totals[status]} ${status}`).join(", ");
  return make("td", { title }, `${counts.reduce((sum, status) => sum + totals[status], 0)}`);
}

function cell(row, column, [status, checked, unchecked], send) {
  const { mark, meaning } = STATUSES[status];
  const details = [
    `${column.name}: ${meaning}`,
    checked && sentences(checked, "checked"),
    unchecked && sentences(unchecked, "unchecked"),
  ];
  const title = details.filter(Boolean).join(", ");
  const onclick = () => send("open", { document: row.id, labels: [column.id] });
  const own = status === "checked" ? checked : unchecked;
  return make(
    "button",
    { title, ariaLabel: title, onclick },
    make("i", { className: `mark ${status}` }, `${mark}${own ? ` ${own}` : ""}`),
    status === "checked" && unchecked && make("small", {}, `+${unchecked}`),
  );
}

function tableRow(row, columns, send) {
  const onclick = () => send("open", { document: row.id, labels: [] });
  const title = `${row.title || row.id} · id ${row.id} · ${row.split}`;
  const name = make("button", { title, dir: "auto", onclick }, row.title || row.id);
  const cells = row.cells.map((x, at) => make("td", {}, x && cell(row, columns[at], x, send)));
  return make("tr", {}, make("th", { scope: "row" }, name), ...cells, make("td", {}));
}

export default function draw({ data, parentElement, setTriggerValue: send }) {
  const root = parentElement.querySelector(".findings") ?? make("div", { className: "findings" });
  const shown = JSON.stringify(data);
  if (root.shown === shown) return;
  const { columns, rows } = data;
  const names = columns.map((column) => columnHead(column, send));
  const totals = [make("th", { scope: "row" }, "Documents in all"), ...columns.map(totalCell)];
  const table = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, make("th", {}), ...names, make("th", {}))),
    make("tbody", {}, ...rows.map((row) => tableRow(row, columns, send))),
    make("tfoot", {}, make("tr", {}, ...totals, make("td", {}))),
  );
  // A few labels have room for their names the right way up.
  table.className = columns.length > 6 ? "many" : "few";
  const { scrollLeft = 0, scrollTop = 0 } = root.querySelector(".scroller") ?? {};
  const scroller = make("div", { className: "scroller" }, table);
  root.replaceChildren(legend(data), scroller);
  root.shown = shown;
  if (!root.isConnected) parentElement.append(root);
  scroller.scrollTo(scrollLeft, scrollTop);
}
