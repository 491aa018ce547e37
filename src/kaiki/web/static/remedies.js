// kaiki's messages name their remedies as options, such as "--case keep". Here each becomes a
// button that sets the control, and a refusal is given a home beside that control.

import { named, typeControl } from "./columns.js";
import { h } from "./dom.js";
import { reveal } from "./navigation.js";
import { modelForm, readingForm } from "./options.js";
import { change, chooseFor, state } from "./state.js";
import { fitting, prediction, preview, report, upload } from "./tasks.js";
import { say } from "./words.js";

// What stands in quotes is the user's own text, whatever it looks like.
const OPTION = /“[^”]*”|「[^」]*」|--([a-z][a-z-]*)/g;
const BETWEEN_VALUES = /, |、| or | ?または ?/;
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

/** A sentence as pieces of text and remedies, each { control, label, apply }. */
function split(sentence, source, column) {
  const pieces = [];
  let end = 0;
  for (const found of sentence.matchAll(OPTION)) {
    const name = found[1]?.replaceAll("-", "_");
    const form = name && found.index >= end && forms(source).find(each => each.find(name));
    if (!form) continue;
    const kept = form.find(name).kind === "list" ? [form.value(name)].filter(Boolean) : null;
    const remedy = ({ value, words }) => ({
      control: form.control(name),
      label: words ? say("setting", { option: say(name), value: words }) : say(name),
      apply: () => value && change(form.values, { [name]: kept ? [...kept, value].join("; ") : value }),
    });
    const after = found.index + found[0].length;
    let next = valueAt(sentence.slice(after), form.find(name), / /);
    pieces.push(sentence.slice(end, found.index), remedy(next ?? {}));
    end = after + (next?.length ?? 0);
    // More values may follow, as in "--date-order dmy, mdy or ymd".
    while (next?.words && (next = valueAt(sentence.slice(end), form.find(name), BETWEEN_VALUES))) {
      pieces.push(next.lead, remedy(next));
      end += next.length;
    }
  }
  pieces.push(sentence.slice(end));
  return source === "data" ? pieces.flatMap(piece => withCategory(piece, column)) : pieces;
}

/** The option's value that `text` begins with after a `gap`, if it does. */
function valueAt(text, { kind, choices = [] }, gap) {
  if (kind === "check") return { value: true };
  const { 0: lead, index } = text.match(gap) ?? {};
  if (index !== 0) return null;
  const rest = text.slice(lead.length);
  const quoted = rest.match({ text: /^"(.*)"/, list: /^"([^"]*)"/ }[kind] ?? /(?!)/);
  if (quoted) {
    const value = quoted[1].replaceAll("\\`", "`"); // it was written for a shell
    return { value, words: value, lead, length: lead.length + quoted[0].length };
  }
  const [longest] = choices
    .filter(([value]) => rest.startsWith(value) && !/^\w/.test(rest.slice(value.length)))
    .sort(([one], [other]) => other.length - one.length);
  if (!longest) return null;
  return { value: longest[0], words: longest[1], lead, length: lead.length + longest[0].length };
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

export function withRemedies(sentence, source = "data", column = null) {
  const button = ({ control, label, apply }) =>
    h("button.remedy", { type: "button", onclick: () => (apply(), reveal(control)) }, label);
  return split(sentence, source, column).map(piece => (piece.control ? button(piece) : piece));
}

/** The id of the control that mends a refusal, or else `otherwise`. */
function home(refusal, source, otherwise) {
  const remedies = split(say(refusal.message), source, refusal.column).filter(each => each.control);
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
    view: withRemedies(say(refusal.message), source, refusal.column),
  }));
}

export function revealRefusal(task) {
  const found = refusals().find(({ refusal }) => refusal === task.refusal);
  if (found) reveal(found.home);
}
