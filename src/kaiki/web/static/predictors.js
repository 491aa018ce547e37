// The list of predictors with their reference levels, and the interactions between them.

import { candidates, interactions, predictors, reference } from "./columns.js";
import { button, checkbox, columnProblem, fold, refusalFor, select } from "./controls.js";
import { h } from "./dom.js";
import { modelForm } from "./options.js";
import { change, changed, chooseFor, chosenFor, state } from "./state.js";
import { say } from "./words.js";

const pair = ["", ""]; // the interaction being put together

export function predictorList() {
  const { counts, trials, weights, cluster } = modelForm().given;
  const usable = candidates().filter(
    ({ name, problem }) => !problem && ![counts, trials, weights, cluster].includes(name),
  );
  const tick = (label, list, predictor) =>
    button(say(label), () => chooseFor(list.map(({ name }) => name), { predictor }), {
      class: "small",
    });
  const group = { role: "group", tabindex: -1, "aria-labelledby": "predictors-title" };
  return h("div", { id: "predictors", ...group },
    h("div.heading", {},
      h("h2", { id: "predictors-title" }, say("predictors")),
      tick("all", usable, true),
      tick("clear", candidates(), false),
    ),
    refusalFor("predictors"),
    h("ul.predictors", {}, candidates().map(predictor)),
  );
}

function predictor(column) {
  const { name, kind, problem } = column;
  const { predictor: ticked, keep } = chosenFor(name);
  const set = key => value => chooseFor([name], { [key]: value });
  return h("li", { class: ticked && "ticked" },
    h("label.name", {},
      checkbox({ "aria-label": name }, ticked, set("predictor")),
      h("span", {}, name),
      h("span.badge", { class: problem && "flagged" }, say(problem ? "flagged" : `type.${kind}`)),
    ),
    ticked && kind === "category" && column.levels.length > 0 && referenceMenu(column),
    ticked && state.select && h("label.extra", {},
      checkbox({ "aria-label": say("keepOf", { name }) }, keep, set("keep")),
      say("keep"),
    ),
    ticked && columnProblem(column),
  );
}

function referenceMenu(column) {
  const { name, levels } = column;
  const blank = ["", say("automaticIs", { choice: levels[0] })];
  const choices = [blank, ...levels.map(each => [each, each])];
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
    const others = state.interactions.filter(other => !same(other));
    change(state, { interactions: [...others, [...pair]] });
  };
  return fold(say("interactions"), interactions().length,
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
