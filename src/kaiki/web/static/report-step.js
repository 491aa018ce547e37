// Step 3: the report, its downloads, and the way to repeat it.

import { button, failure, resume } from "./controls.js";
import { h } from "./dom.js";
import { go } from "./navigation.js";
import { choicesHaveChanged, reportRequest } from "./requests.js";
import { downloads, recipe, rendered } from "./results.js";
import { state } from "./state.js";
import { preview, report, reportFiles } from "./tasks.js";
import { say } from "./words.js";

export function reportStep() {
  const result = report.value;
  if (!result) return [failure(report), state.ran && resume(report)];
  return [
    outdated(),
    h("div.card", {},
      downloads("report-file", reportFiles, reportRequest(), format =>
        format === "json" ? result.files.model : `${result.files.report}.${format}`,
      ),
      recipe("report-recipe", result.recipe, say("repeat.report")),
    ),
    h("div.card.paper", {}, rendered("report", result)),
    h("div.onward", {}, button(say("toPredict"), () => go("predict"), { class: "primary" })),
  ];
}

export function outdated() {
  return preview.value && choicesHaveChanged() && h("p.caution", {}, say("outdated"));
}
