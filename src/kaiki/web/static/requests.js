// The user's choices in the form that kaiki takes (see choices.py).

import { interactions, predictors, reference } from "./columns.js";
import { modelForm, readingForm } from "./options.js";
import { chosenFor, state } from "./state.js";

function data(source) {
  return state[source] && { file: state[source].file, reading: readingForm(source).given };
}

function typed(name) {
  return { name, type: chosenFor(name).type };
}

export function choices() {
  return {
    data: data("data"),
    outcome: typed(state.outcome),
    predictors: predictors().map(column => ({
      ...typed(column.name),
      reference: reference(column),
      keep: state.select && Boolean(chosenFor(column.name).keep),
    })),
    interactions: interactions(),
    select: state.select,
    options: modelForm().given,
  };
}

export function choicesHaveChanged() {
  return JSON.stringify({ ...choices(), run: state.ran.run }) !== JSON.stringify(state.ran);
}

export function previewRequest() {
  const names = state.columns.filter(column => column.type).map(column => column.name);
  return state.data && { data: data("data"), columns: names.sort().map(typed) };
}

export function reportRequest() {
  return state.ran && { choices: state.ran, lang: state.lang };
}

export function predictionRequest() {
  const rows = state.predictFrom === "file" ? data("newData") : state.asked;
  return state.ran && rows && { ...reportRequest(), new: rows };
}
