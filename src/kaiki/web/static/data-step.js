// Step 1: the file, its first rows, and how each column was read.

import { named, typeControl } from "./columns.js";
import { button, columnProblem, refusalFor, remarks, resume, select } from "./controls.js";
import { h } from "./dom.js";
import { filePicker, readingOptions, use } from "./files.js";
import { go } from "./navigation.js";
import { chooseFor, chosenFor, setup, state } from "./state.js";
import { preview } from "./tasks.js";
import { say } from "./words.js";

export function dataStep() {
  const read = preview.value;
  return [
    h("div.card", {},
      filePicker("data", read && say(read.size)),
      state.data && readingOptions("data"),
      h("div", {}, remarks(read?.notes ?? [])),
      state.data && resume(preview),
    ),
    read && h("div.card", {}, h("h2", { id: "rows-title" }, say("firstRows")), firstRows(read)),
    read && h("div.card", {}, h("h2", {}, say("columns")), columnTable(read.columns)),
    read && h("div.onward", {}, button(say("toModel"), () => go("model"), { class: "primary" })),
    h("div.examples", {},
      h("h2", {}, say("examples")),
      h("div", {}, setup.examples.map(example)),
    ),
  ];
}

function example(file) {
  const onclick = () => {
    use("data", { file, name: `${file}.csv`, sheets: [] });
    scrollTo(0, 0);
  };
  return h("button.example", { type: "button", id: `example-${file}`, onclick },
    h("strong", {}, say(`example.${file}`)),
    h("span.hint", {}, say(`example.${file}.hint`)),
  );
}

function firstRows({ header, rows }) {
  const numeric = header.map(name => named(name)?.kind === "number");
  const cells = (tag, row) =>
    row.map((cell, at) => h(tag, { class: numeric[at] && "figure" }, cell));
  return h("div.scroller", { tabindex: 0, role: "group", "aria-labelledby": "rows-title" },
    h("table.sheet.cells", {},
      h("thead", {}, h("tr", {}, cells("th", header))),
      h("tbody", {}, rows.map(row => h("tr", {}, cells("td", row)))),
    ),
  );
}

function columnTable(columns) {
  return h("table.sheet.columns", {},
    h("thead", {}, h("tr", {},
      h("th", {}, say("column")),
      h("th", {}, say("type")),
      h("th.figure", {}, say("missing")),
      h("th", {}, say("values")),
    )),
    h("tbody", {}, columns.map(columnRow)),
  );
}

function columnRow(column) {
  const { name, missing, values, notes } = column;
  return h("tr", {},
    h("th", { scope: "row" }, name),
    h("td", {}, typeMenu(column)),
    h("td.figure", { "data-label": say("missing") }, missing.toLocaleString("en")),
    h("td", {},
      values && say(values),
      h("div", {}, remarks(notes, name)),
      refusalFor(typeControl(name)) ?? columnProblem(column),
    ),
  );
}

/** The blank entry is the type that the reader found, and the others overrule it. */
function typeMenu({ name, found }) {
  const chosen = chosenFor(name).type ?? "";
  const usual = found === "date" ? "number" : found;
  const others = ["number", "category"].filter(type => type !== usual || type === chosen);
  const blank = ["", say(found ? `type.${found}` : "automatic")];
  return select(
    { id: typeControl(name), "aria-label": say("typeOf", { name }) },
    [blank, ...others.map(type => [type, say(`type.${type}`)])],
    chosen,
    type => chooseFor([name], { type: type || undefined }),
  );
}
