// Step 2: the outcome, the predictors and the options, and the button that runs them.

import { columns, outcome, predictors } from "./columns.js";
import {
  button, columnProblem, field, foldedOptions, optionFields, radios, refusalFor, select,
} from "./controls.js";
import { h } from "./dom.js";
import { go } from "./navigation.js";
import { modelForm } from "./options.js";
import { interactionList, predictorList } from "./predictors.js";
import { revealRefusal } from "./remedies.js";
import { choices } from "./requests.js";
import { Refusal, ask } from "./server.js";
import { change, state } from "./state.js";
import { fitting, prediction, report } from "./tasks.js";
import { say } from "./words.js";

let refused = null; // the choices that `fitting.refusal` is about

export function modelStep() {
  const form = modelForm();
  const ways = [[false, say("useAll")], [true, say("selectVariables")]];
  return [
    h("div.card", {},
      h("div.grid", {}, outcomeField(), optionFields(form, "model")),
      outcome() && columnProblem(outcome()),
    ),
    h("div.card", {}, predictorList(), interactionList()),
    h("div.card", {},
      h("h2", {}, say("analysis")),
      radios("analysis", ways, state.select, select => change(state, { select })),
      h("div.grid", {}, optionFields(form, "selection")),
      foldedOptions(say("rowOptions"), form, "rows"),
      foldedOptions(say("inferenceOptions"), form, "inference"),
    ),
    h("div.onward", {},
      refusalFor("fit"),
      button(say(state.select ? "runSelection" : "runFit"), fit, { id: "fit", class: "primary" }),
    ),
  ];
}

/** A refusal stands until the choices that it is about change. */
export function forgetMendedRefusal() {
  if (fitting.refusal && refused !== JSON.stringify(choices())) fitting.refusal = null;
}

function outcomeField() {
  const names = [["", say("choose")], ...columns().map(({ name }) => [name, name])];
  const choose = name => {
    delete state.options.event;
    change(state, { outcome: name });
  };
  return field("outcome", say("outcome"), say("outcome.hint"), props =>
    select(props, names, outcome()?.name ?? "", choose),
  );
}

async function fit() {
  refused = JSON.stringify(choices());
  const request = { choices: { ...choices(), run: crypto.randomUUID() }, lang: state.lang };
  const work = async job => {
    if (!outcome()) throw new Refusal({ code: "no_outcome", message: "noOutcome" });
    if (!predictors().length) throw new Refusal({ code: "no_predictors", message: "noPredictors" });
    return ask("report", request, job);
  };
  await fitting.run(work, result => {
    report.adopt(request, result);
    prediction.adopt(null, null);
    Object.assign(state, { ran: request.choices, asked: null });
    if (state.step === "model") go("report");
  });
  revealRefusal(fitting);
}
