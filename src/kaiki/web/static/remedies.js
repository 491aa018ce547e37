// A message that names options comes in pieces (see controls.py). Here each option becomes a button
// that sets its control, and a refusal is given a home beside that control.

import { named, typeControl } from "./columns.js";
import { h } from "./dom.js";
import { reveal } from "./navigation.js";
import { modelForm, readingForm } from "./options.js";
import { change, chooseFor, state } from "./state.js";
import { fitting, prediction, preview, report, upload } from "./tasks.js";
import { say } from "./words.js";

const HOMES = {
  bad_outcome: "outcome",
  constant_outcome: "outcome",
  no_outcome: "outcome",
  no_predictors: "predictors",
  bad_where: "data-where",
};

/** The forms whose options bear on `source`. */
function forms(source) {
  if (source === "data") return [modelForm(), readingForm(source)];
  return state.predictFrom === "file" ? [readingForm(source)] : [];
}

/** A message as pieces of text and remedies, each { control, label, apply }. */
function split(message, source, column) {
  const pieces = [];
  for (const piece of message.pieces?.[state.lang] ?? [say(message)]) {
    if (piece.name) pieces.push(remedyFor(piece, source));
    else if (typeof pieces.at(-1) === "string") pieces.push(pieces.pop() + piece);
    else pieces.push(piece);
  }
  return source === "data" ? pieces.flatMap(piece => withCategory(piece, column)) : pieces;
}

/** Without a value to apply, the button only leads to the control. */
function remedyFor({ name, values, isExample, flag }, source) {
  const form = forms(source).find(each => each.find(name));
  if (!form) return flag;
  const { label, kind, choices } = form.find(name);
  const words = values.map(value => new Map(choices).get(value) ?? value).join("; ");
  const kept = kind === "list" ? form.given[name] ?? [] : [];
  const value = kind === "check" || [...new Set([...kept, ...values])].join("; ");
  return {
    control: form.control(name),
    label: words ? say("setting", { option: say(label), value: words }) : say(label),
    apply: () => value && !isExample && change(form.values, { [name]: value }),
  };
}

function withCategory(piece, column) {
  if (typeof piece !== "string" || !named(column)) return [piece];
  const remedy = {
    control: typeControl(column),
    label: say("setting", { option: say("type"), value: say("type.category") }),
    apply: () => chooseFor([column], { type: "category" }),
  };
  const around = piece.split(`factor(${column})`);
  return around.flatMap((text, index) => (index ? [remedy, text] : [text]));
}

export function withRemedies(message, source = "data", column = null) {
  const button = ({ control, label, apply }) =>
    h("button.remedy", { type: "button", onclick: () => (apply(), reveal(control)) }, label);
  return split(message, source, column).map(piece => (piece.control ? button(piece) : piece));
}

/** The id of the control that mends a refusal, or else `otherwise`. */
function home(refusal, source, otherwise) {
  const remedies = split(refusal.message, source, refusal.column).filter(each => each.control);
  const ids = [source === "data" && HOMES[refusal.code], remedies[0]?.control, otherwise];
  return ids.find(Boolean);
}

function typedInput(name) {
  const index = report.value?.inputs.findIndex(input => input.name === name);
  return state.predictFrom === "typed" && index >= 0 ? `input-${index}` : null;
}

/** Each refusal that stands, as { home, view }. */
export function refusals() {
  const standing = [
    [upload.data, "data", "data-file"],
    [preview, "data", "data-file"],
    [fitting, "data", "fit"],
    [upload.newData, "newData", "newData-file"],
    [prediction, "newData", typedInput(prediction.refusal?.column) ?? "predict"],
  ].filter(([task]) => task.refusal);
  return standing.map(([{ refusal }, source, otherwise]) => ({
    refusal,
    home: home(refusal, source, otherwise),
    view: withRemedies(refusal.message, source, refusal.column),
  }));
}

export function revealRefusal(task) {
  const found = refusals().find(({ refusal }) => refusal === task.refusal);
  if (found) reveal(found.home);
}
