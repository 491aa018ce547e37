// kaiki's options, under their own names. One that is not `shown` is not sent either.
//
// An option with `choices` is a menu, whose blank entry reads `automatic` and leaves the choice
// to kaiki. The others have a `kind`: check, number, text, or a list typed with semicolons.

import { columns, outcome } from "./columns.js";
import { state } from "./state.js";
import { say } from "./words.js";

class Form {
  constructor(id, values, options) {
    Object.assign(this, { id, values });
    this.options = options.filter(option => option.shown ?? true);
  }

  find(name) {
    return this.options.find(option => option.name === name);
  }

  control(name) {
    return `${this.id}-${name}`;
  }

  /** As the control shows it. */
  value(name) {
    const { choices } = this.find(name) ?? {};
    const value = this.values[name] ?? "";
    return !choices || choices.some(([choice]) => choice === value) ? value : "";
  }

  /** The options that are set, as kaiki takes them. */
  get given() {
    const pairs = this.options.map(({ name, kind }) => [name, parse(this.value(name), kind)]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== "" && value !== false));
  }
}

function parse(value, kind) {
  if (kind === "text") return value.trim();
  if (kind === "list") {
    const items = value.split(/[;；]/).map(item => item.trim()).filter(Boolean);
    return items.length ? items : "";
  }
  if (kind !== "number") return value;
  const text = value.normalize("NFKC").trim();
  return text && Number.isFinite(Number(text)) ? Number(text) : text;
}

const plain = values => values.map(value => [value, value]);

function menu(name, values, more) {
  return { name, choices: values.map(value => [value, say(`${name}.${value}`)]), ...more };
}

/** `source` is "data" or "newData". */
export function readingForm(source) {
  const { sheets = [], reading = {} } = state[source] ?? {};
  return new Form(source, reading, [
    { name: "sheet", choices: plain(sheets), shown: sheets.length > 1 },
    menu("encoding", ["utf-8", "cp932", "euc_jp", "utf-16", "cp1252"], { shown: !sheets.length }),
    { name: "header_row", kind: "number", placeholder: say("automatic") },
    menu("decimal", ["point", "comma"]),
    menu("date_order", ["ymd", "mdy", "dmy"]),
    menu("case", ["merge", "keep"], { shown: source === "data" }),
    { name: "where", kind: "text" },
    { name: "missing", kind: "list" },
    { name: "fill", kind: "list" },
    { name: "merge", kind: "list", shown: source === "data" },
    { name: "keep_totals", kind: "check", shown: source === "data" },
    { name: "keep_na", kind: "check" },
    { name: "keep_codes", kind: "check", shown: source === "data" },
  ]);
}

export function modelForm() {
  const { options, select } = state;
  const { levels = [], event } = outcome() ?? {};
  const names = columns().map(column => column.name).filter(name => name !== state.outcome);
  const hasTrials = names.includes(options.trials);
  const usual = levels.length > 0 || hasTrials ? "logistic" : "linear";
  const family = options.family || usual;
  const [linear, logistic] = [family === "linear", family === "logistic"];
  const byP = select && options.criterion === "p";
  const automatic = choice => say("automaticIs", { choice });
  const column = (name, shown) => ({ name, choices: plain(names), automatic: say("none"), shown });
  return new Form("model", options, [
    menu("family", ["linear", "logistic", "poisson", "negative-binomial"], {
      automatic: outcome() && automatic(say(`family.${usual}`)),
    }),
    {
      name: "event",
      choices: plain(levels),
      automatic: event ? automatic(event) : say("choose"),
      shown: levels.length > 1 && !linear && !hasTrials,
    },
    menu("method", ["best", "forward", "backward", "stepwise", "backward-stepwise"], {
      shown: select,
    }),
    menu("criterion", ["aic", "bic", "p"], { shown: select }),
    { name: "enter", kind: "number", placeholder: "0.05", shown: byP },
    { name: "remove", kind: "number", placeholder: "0.10", shown: byP },
    column("counts"),
    column("trials"),
    column("weights", linear),
    column("cluster"),
    { name: "alpha", kind: "number", placeholder: "0.05" },
    menu("ci", ["wald", "profile"], { shown: !linear }),
    menu("se", ["classical", "hc0", "hc1", "hc3"]),
    { name: "groups", kind: "number", placeholder: "10", shown: logistic },
    { name: "cutoff", kind: "number", placeholder: "0.5", shown: logistic },
    { name: "firth", kind: "check", shown: logistic },
    { name: "crude", kind: "check" },
    { name: "margins", kind: "check", shown: !linear },
    { name: "validate", kind: "check" },
  ]);
}
