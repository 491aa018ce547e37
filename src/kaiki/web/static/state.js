// Everything the user has chosen. It belongs to this tab alone, and survives a reload.

import { ask, token } from "./server.js";

export const setup = await ask("setup", {});

const KEY = `kaiki ${token}`;

export const state = {
  lang: setup.lang,
  step: "data",
  data: null, // { file, name, sheets, reading }
  outcome: "",
  columns: [], // { name, type, predictor, reference, keep }, for those the user has touched
  interactions: [],
  select: false,
  options: {},
  ran: null, // the choices behind the report
  predictFrom: "typed",
  typed: [], // [name, value]
  asked: null, // the typed values behind the prediction
  newData: null,
  ...JSON.parse(sessionStorage.getItem(KEY)),
};

/** Call after any change, to keep it and to redraw. */
export function changed({ everywhere = false } = {}) {
  sessionStorage.setItem(KEY, JSON.stringify(state));
  dispatchEvent(new CustomEvent("changed", { detail: everywhere }));
}

export function change(target, values) {
  Object.assign(target, values);
  changed();
}

const places = new WeakMap();

/** The index of a name in a list of named things, which must never change. */
export function placeOf(name, list) {
  if (!places.has(list)) places.set(list, new Map(list.map((each, at) => [each.name, at])));
  return places.get(list).get(name);
}

export function chosenFor(name) {
  return state.columns[placeOf(name, state.columns)] ?? { name };
}

export function chooseFor(names, values) {
  const others = state.columns.filter(column => !names.includes(column.name));
  const chosen = names.map(name => ({ ...chosenFor(name), ...values }));
  change(state, { columns: [...others, ...chosen] });
}
