// Labelled controls, each with its hint and with any refusal that it can mend.

import { h } from "./dom.js";
import { refusals, withRemedies } from "./remedies.js";
import { change } from "./state.js";
import { say } from "./words.js";

export function refusalFor(id) {
  const found = refusals().find(({ home }) => home === id);
  return found && h("p.refusal", { id: `${id}-refusal`, role: "alert" }, found.view);
}

/** A refusal that no control mends. */
export function failure({ refusal }) {
  return refusal && h("p.refusal", { role: "alert" }, say(refusal.message));
}

/** The way to resume work that was cancelled. */
export function resume(task) {
  const cancelled = !task.running && !task.value && !task.refusal;
  return cancelled && h("p", {}, button(say("retry"), () => task.retry()));
}

export function button(label, onclick, props) {
  return h("button.button", { type: "button", onclick, ...props }, label);
}

/** `choices` are pairs of a value and its label. */
export function select(props, choices, value, onChoose) {
  const onchange = event => onChoose(event.target.value);
  return h("select.input", { ...props, value, onchange },
    choices.map(([value, label]) => h("option", { value }, label)),
  );
}

export function textBox(props) {
  return h("input.input", { ...props, autocomplete: "off", spellcheck: "false" });
}

export function checkbox(props, checked, onCheck) {
  const onchange = event => onCheck(event.target.checked);
  return h("input.tick", { type: "checkbox", ...props, checked: Boolean(checked), onchange });
}

export function radios(name, choices, value, onChoose) {
  const choose = choice => () => onChoose(choice);
  return h("div.switch", { role: "radiogroup", "aria-label": say(name) },
    choices.map(([choice, label]) => h("label", {},
      h("input", { type: "radio", name, checked: choice === value, onchange: choose(choice) }),
      h("span", {}, label),
    )),
  );
}

/** `control` is given the attributes that tie it to its label, hint and refusal. */
export function field(id, label, hint, control, kind = "") {
  const refusal = refusalFor(id);
  const described = [refusal && `${id}-refusal`, hint && `${id}-hint`].filter(Boolean).join(" ");
  return h("div.field", { class: kind },
    h("label", { for: id }, label),
    control({ id, "aria-describedby": described || null, "aria-invalid": Boolean(refusal) }),
    hint && h("p.hint", { id: `${id}-hint` }, hint),
    refusal,
  );
}

/** The fields of the options that the form shows at one place. */
export function optionFields(form, place) {
  return form.at(place).map(option => optionField(form, option));
}

function optionField(form, { name, label, hint, kind, choices, automatic, ...option }) {
  const value = form.value(name);
  const set = value => change(form.values, { [name]: value });
  const control = props => {
    const blank = ["", automatic ?? say("automatic")];
    if (choices) return select(props, [blank, ...choices], value, set);
    if (kind === "check") return checkbox(props, value, set);
    const inputmode = kind === "number" ? "decimal" : null;
    const placeholder = option.placeholder ?? (inputmode && say("automatic"));
    const onchange = event => set(event.target.value);
    return textBox({ ...props, value, placeholder, inputmode, onchange });
  };
  return field(form.control(name), say(label), hint && say(hint), control, choices ? "" : kind);
}

export function foldedOptions(title, form, place) {
  const { given } = form;
  const count = form.at(place).filter(option => option.name in given).length;
  return fold(title, count, h("div.grid", {}, optionFields(form, place)));
}

/** What is seldom needed, under a heading with the `count` of what is in use. */
export function fold(title, count, ...content) {
  const badge = count > 0 && h("span.badge", {}, say("inUse", { count }));
  return h("details.fold", {}, h("summary", {}, title, badge), content);
}

export function remarks(messages, column) {
  return messages.map(message => h("p.remark", {}, withRemedies(message, "data", column)));
}

/** Why a column could not be used as it is read now. */
export function columnProblem({ name, problem }) {
  return problem && h("p.caution", {}, withRemedies(problem.message, "data", name));
}
