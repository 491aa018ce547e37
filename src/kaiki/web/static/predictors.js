// The list of predictors with their reference levels, and the interactions between them.

import { candidates, interactions, predictors, reference } from "./columns.js";
import { button, checkbox, columnProblem, refusalFor, select } from "./controls.js";
import { h } from "./dom.js";
import { modelForm } from "./options.js";
import { change, changed, chooseFor, chosenFor, state } from "./state.js";
import { say } from "./words.js";

const pair = ["", ""]; // the interaction being put together

export function predictorList() {
  const { counts, trials, weights, cluster } = modelForm().given;
  const names = list => list.map(column => column.name);
  const usable = candidates().filter(
    ({ name, problem }) => !problem && ![counts, trials, weights, cluster].includes(name),
  );
  return h("div", { id: "predictors", role: "group", tabindex: -1, "aria-labelledby": "predictors-title" },
    h("div.heading", {},
      h("h2", { id: "predictors-title" }, say("predictors")),
      button(say("all"), () => chooseFor(names(usable), { predictor: true }), { class: "small" }),
      button(say("clear"), () => chooseFor(names(candidates()), { predictor: false }), { class: "small" }),
    ),
    refusalFor("predictors"),
    h("ul.predictors", {}, candidates().map(predictor)),
  );
}

function predictor(column) {
  const { name, kind } = column;
  const { predictor: ticked, keep } = chosenFor(name);
  return h("li", { class: ticked && "ticked" },
    h("label.name", {},
      checkbox({ "aria-label": name }, ticked, predictor => chooseFor([name], { predictor })),
      h("span", {}, name),
      h("span.badge", {}, say(`type.${kind}`)),
    ),
    ticked && kind === "category" && column.levels.length > 0 && referenceMenu(column),
    ticked && state.select && h("label.extra", {},
      checkbox({ "aria-label": say("keepOf", { name }) }, keep, keep => chooseFor([name], { keep })),
      say("keep"),
    ),
    ticked && columnProblem(column),
  );
}

function referenceMenu(column) {
  const { name, levels } = column;
  const choices = [["", say("automaticIs", { choice: levels[0] })], ...levels.map(each => [each, each])];
  return h("label.extra", {},
    say("reference"),
    select({ "aria-label": say("referenceOf", { name }) }, choices, reference(column) ?? "",
      level => chooseFor([name], { reference: level }),
    ),
  );
}

export function interactionList() {
  const names = predictors().map(column => column.name);
  if (names.length < 2) return null;
  const same = other => other.every(name => pair.includes(name));
  const ready = pair[0] !== pair[1] && pair.every(name => names.includes(name));
  const menu = (side, label) => select(
    { "aria-label": say(label) },
    [["", say("choose")], ...names.map(name => [name, name])],
    names.includes(pair[side]) ? pair[side] : "",
    name => ((pair[side] = name), changed()),
  );
  const add = () => {
    if (!state.interactions.some(same)) change(state, { interactions: [...state.interactions, [...pair]] });
  };
  const count = interactions().length;
  return h("details.fold", {},
    h("summary", {}, say("interactions"), count > 0 && h("span.badge", {}, say("inUse", { count }))),
    h("p.hint", {}, say("interactions.hint")),
    h("div.inline", {},
      menu(0, "firstOfPair"), "×", menu(1, "secondOfPair"),
      button(say("add"), add, { id: "add-interaction", disabled: !ready }),
    ),
    h("ul.inline", {}, interactions().map(interaction)),
  );
}

function interaction(chosen) {
  const name = chosen.join(" × ");
  const onclick = event => {
    event.target.closest("details").querySelector("summary").focus();
    change(state, { interactions: state.interactions.filter(other => other !== chosen) });
  };
  return h("li.token", {},
    name,
    h("button", { type: "button", onclick, "aria-label": say("removeOf", { name }) }, "✕"),
  );
}
