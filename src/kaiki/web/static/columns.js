// The columns of the preview, as the user has cast them. A choice for a column that the file or
// sheet does not have is kept, but has no effect.

import { chosenFor, placeOf, state } from "./state.js";
import { preview } from "./tasks.js";

export function columns() {
  return preview.value?.columns ?? [];
}

export function named(name) {
  return columns()[placeOf(name, columns())];
}

export function outcome() {
  return named(state.outcome);
}

export function candidates() {
  return columns().filter(column => column.name !== state.outcome);
}

export function predictors() {
  return candidates().filter(column => chosenFor(column.name).predictor);
}

export function interactions() {
  const names = predictors().map(column => column.name);
  return state.interactions.filter(pair => pair.every(name => names.includes(name)));
}

export function reference(column) {
  const level = chosenFor(column.name).reference;
  return column.kind === "category" && column.levels.includes(level) ? level : undefined;
}

export function typeControl(name) {
  return `type-${placeOf(name, columns())}`;
}
