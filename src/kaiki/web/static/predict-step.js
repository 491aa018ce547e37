// Step 4: predictions for typed values or for a second file.

import { field, radios, refusalFor, resume, select, textBox } from "./controls.js";
import { h } from "./dom.js";
import { filePicker, readingOptions } from "./files.js";
import { revealRefusal } from "./remedies.js";
import { outdated } from "./report-step.js";
import { predictionRequest } from "./requests.js";
import { downloads, recipe, rendered } from "./results.js";
import { Refusal } from "./server.js";
import { change, changed, state } from "./state.js";
import { prediction, predictionFiles, report } from "./tasks.js";
import { say } from "./words.js";

export function predictStep() {
  if (!report.value) return [];
  const { inputs, files } = report.value;
  const result = prediction.value;
  const ways = [["typed", say("fromTyped")], ["file", say("fromFile")]];
  return [
    outdated(),
    h("div.card", {},
      radios("predictFrom", ways, state.predictFrom, predictFrom => change(state, { predictFrom })),
      state.predictFrom === "typed" ? typedValues(inputs) : secondFile(inputs),
      refusalFor("predict"),
    ),
    result && h("div.card", { "aria-live": "polite" },
      rendered("prediction", result),
      downloads("prediction-file", predictionFiles, predictionRequest(), format =>
        `${files.predictions}.${format}`,
      ),
      recipe("prediction-recipe", result.recipe, say("repeat.prediction")),
    ),
  ];
}

function typedValue({ name, levels }) {
  const value = state.typed.find(([each]) => each === name)?.[1] ?? "";
  return !levels || levels.includes(value) ? value : levels[0];
}

function isUsable(input) {
  const text = typedValue(input).normalize("NFKC").trim();
  return input.levels || (text && (input.date || Number.isFinite(Number(text))));
}

function typedValues(inputs) {
  const onsubmit = event => {
    event.preventDefault();
    const unusable = inputs.find(input => !isUsable(input));
    if (unusable) {
      const message = unusable.date ? "noDate" : "noNumber";
      prediction.refusal = new Refusal({ code: "bad_cell", message, column: unusable.name });
      changed();
      return revealRefusal(prediction);
    }
    state.asked = inputs.map(input => [input.name, typedValue(input).trim()]);
    prediction.retry();
  };
  return h("form", { onsubmit },
    h("div.grid", {}, inputs.map(inputField)),
    h("button.button.primary", { id: "predict" }, say("predict")),
  );
}

function inputField(input, index) {
  const { name, levels, range } = input;
  const value = typedValue(input);
  // The prediction on show would no longer be that of the values on show.
  const set = value => {
    prediction.refusal = null;
    change(state, { typed: [...new Map(state.typed).set(name, value)], asked: null });
  };
  const oninput = event => set(event.target.value);
  return field(`input-${index}`, name, range && say(range), props =>
    levels
      ? select(props, levels.map(level => [level, level]), value, set)
      : textBox({ ...props, value, oninput }),
  );
}

function secondFile(inputs) {
  return h("div", { id: "second-file" },
    h("p", {}, say("needsColumns", { names: inputs.map(input => input.name).join(", ") })),
    filePicker("newData"),
    state.newData && readingOptions("newData"),
    state.newData && resume(prediction),
  );
}
