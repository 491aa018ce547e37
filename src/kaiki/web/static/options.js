// The controls of kaiki's table of options, fitted to the user's file and choices. An option that
// is not shown is not sent either.
//
// An option with `choices` is a menu, whose blank entry reads `automatic` and leaves the choice
// to kaiki. The others have a `kind`: check, number, text, or a list typed with semicolons.

import { columns, outcome } from "./columns.js";
import { setup, state } from "./state.js";
import { say } from "./words.js";

const READING = ["sheet", "reading"];

class Form {
  /** `conditions` holds each `when` of the table, and `offers` each `menu` that it names. */
  constructor(id, values, controls, conditions, offers) {
    Object.assign(this, { id, values });
    this.options = controls
      .filter(({ when, menu }) => (!when || conditions[when]) && (offers[menu]?.shown ?? true))
      .map(control => ({ ...control, ...menuOf(control, offers) }));
  }

  /** The options of one place on the page, with the check boxes last. */
  at(place) {
    const here = this.options.filter(option => option.place === place);
    return here.sort((one, other) => (one.kind === "check") - (other.kind === "check"));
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
    const pairs = this.options.map(option => [option.name, parse(this.value(option.name), option)]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== "" && value !== false));
  }
}

function parse(value, { kind, choices }) {
  if (choices) return value;
  if (kind === "text") return value.trim();
  if (kind === "list") {
    // A column's name may hold a semicolon, and then stands in backticks.
    const items = (value.match(/(`[^`]*`|[^;；])+/g) ?? []).map(each => each.trim()).filter(Boolean);
    return items.length ? items : "";
  }
  if (kind !== "number") return value;
  const text = value.normalize("NFKC").trim();
  return text && Number.isFinite(Number(text)) ? Number(text) : text;
}

function menuOf({ menu }, offers) {
  if (!menu) return {};
  if (typeof menu !== "string") {
    return { choices: Object.entries(menu).map(([value, label]) => [value, say(label)]) };
  }
  const { values, automatic } = offers[menu];
  return { choices: values.map(value => [value, value]), automatic };
}

/** `source` is "data" or "newData". */
export function readingForm(source) {
  const { sheets = [], reading = {} } = state[source] ?? {};
  const controls = setup.controls.filter(({ place }) => READING.includes(place));
  const conditions = { fitting: source === "data", no_sheets: !sheets.length };
  const offers = { sheets: { values: sheets, shown: sheets.length > 1 } };
  return new Form(source, reading, controls, conditions, offers);
}

export function modelForm() {
  const { options, select } = state;
  const { levels = [], event } = outcome() ?? {};
  const names = columns().map(column => column.name).filter(name => name !== state.outcome);
  const hasTrials = names.includes(options.trials);
  const usual = levels.length > 0 || hasTrials ? "logistic" : "linear";
  const automatic = choice => say("automaticIs", { choice });
  const controls = setup.controls
    .filter(({ place }) => !READING.includes(place) && (select || place !== "selection"))
    .filter(({ name }) => takes(options.family || usual, name));
  const form = new Form("model", options, controls, { by_p: options.criterion === "p" }, {
    columns: { values: names, automatic: say("none") },
    levels: {
      values: levels,
      automatic: event ? automatic(event) : say("choose"),
      shown: levels.length > 1 && !hasTrials,
    },
  });
  const family = form.find("family");
  family.automatic = outcome() && automatic(say(family.menu[usual]));
  return form;
}

/** Trials are always on offer, since choosing them is what changes the family. */
function takes(family, name) {
  const isCommon = !Object.values(setup.families).flat().includes(name);
  return isCommon || name === "trials" || setup.families[family].includes(name);
}
