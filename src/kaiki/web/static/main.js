// The frame around the steps. After every change it asks for what is missing, and redraws.

import { button, radios } from "./controls.js";
import { dataStep } from "./data-step.js";
import { h, patch } from "./dom.js";
import { acceptDrops, send } from "./files.js";
import { forgetMendedRefusal, modelStep } from "./model-step.js";
import { go } from "./navigation.js";
import { predictStep } from "./predict-step.js";
import { reportStep } from "./report-step.js";
import { predictionRequest, previewRequest, reportRequest } from "./requests.js";
import { change, state } from "./state.js";
import { prediction, preview, report, tasks } from "./tasks.js";
import { say } from "./words.js";

const LANGUAGES = [["ja", "日本語"], ["en", "English"]];
const STEPS = [
  { name: "data", view: dataStep, ready: () => true },
  { name: "model", view: modelStep, ready: () => preview.value },
  { name: "report", view: reportStep, ready: () => state.ran },
  { name: "predict", view: predictStep, ready: () => report.value },
];

/** Only the step on show is drawn, unless the change is `everywhere`: a wide file has long ones. */
function draw({ detail: everywhere } = {}) {
  preview.follow("preview", previewRequest());
  report.follow("report", reportRequest());
  if (state.step === "predict") prediction.follow("prediction", predictionRequest());
  if (state.step === "model" && !preview.value && !preview.running) state.step = "data";
  forgetMendedRefusal();
  document.documentElement.lang = state.lang;
  document.title = state.data ? `${state.data.name} – kaiki` : "kaiki";
  const panels = STEPS.map(step => panel(step, everywhere));
  patch(document.getElementById("app"), [header(), h("main", {}, panels), activity()]);
  for (const fold of document.querySelectorAll(".fold:has(.refusal)")) fold.open = true;
}

function header() {
  return h("header.top", {},
    h("span.brand", {}, h("img", { src: "/static/icon.svg", alt: "" }), "kaiki"),
    h("nav", { "aria-label": say("steps") }, h("ol.steps", {}, STEPS.map(stepButton))),
    radios("language", LANGUAGES, state.lang, lang => change(state, { lang })),
  );
}

function stepButton({ name, ready }) {
  const current = name === state.step && "step";
  const props = { id: `step-${name}`, disabled: !ready(), "aria-current": current };
  return h("li", {}, h("button", { ...props, onclick: () => go(name) }, say(`step.${name}`)));
}

function panel({ name, view }, evenIfHidden) {
  const props = { "data-step": name, hidden: name !== state.step };
  if (props.hidden && !evenIfHidden) return { ...h("section.step", props), children: null };
  return h("section.step", props,
    h("h1.title", { id: `${name}-title`, tabindex: -1 }, say(`title.${name}`)),
    h("p.lead", {}, say(`lead.${name}`)),
    view(),
  );
}

function activity() {
  const row = task => {
    const { task: doing = task.label, done, total } = task.progress ?? {};
    const label = say(doing);
    const counts = done == null ? [] : [done, total ?? []].flat().map(n => n.toLocaleString("en"));
    return h("div.task", {},
      h("span", { role: "status" }, label),
      total
        ? h("progress", { value: done / total, "aria-label": label })
        : h("progress", { "aria-label": label }),
      h("span.hint", {}, counts.join(" / ")),
      button(say("cancel"), () => task.cancel(), { class: "small" }),
    );
  };
  return h("div.activity", {}, tasks.map(task => task.running && row(task)));
}

acceptDrops(file => {
  if (state.step === "predict") {
    change(state, { predictFrom: "file" });
    send("newData", file);
  } else {
    go("data");
    send("data", file);
  }
});
addEventListener("changed", draw);
draw();
