// What the report and the prediction have in common: kaiki's HTML, downloads, and the recipe.

import { button, failure } from "./controls.js";
import { h, patch } from "./dom.js";
import { withRemedies } from "./remedies.js";
import { download } from "./server.js";
import { say } from "./words.js";

const painters = new WeakMap();

/** The only markup that the page takes in: kaiki's renderer made it, and escaped all text. */
export function rendered(id, result) {
  if (!painters.has(result)) {
    painters.set(result, node => {
      node.innerHTML = result.html;
      node.querySelectorAll(".notice > span").forEach((notice, index) => {
        const message = result.notices[index];
        if (message?.pieces) patch(notice, withRemedies(message));
      });
    });
  }
  return h("div.rendered", { id, markup: painters.get(result) });
}

/** A button for each format in `tasks`. `nameOf` names the file of a format. */
export function downloads(path, tasks, request, nameOf) {
  const save = format => () =>
    tasks[format].run(job => download(path, { ...request, format }, nameOf(format), job));
  return h("div", {},
    h("div.inline", { role: "group", "aria-label": say("download") },
      h("strong", {}, say("download")),
      Object.keys(tasks).map(format =>
        button(say(`format.${format}`), save(format), { class: "save" }),
      ),
    ),
    Object.values(tasks).map(failure),
  );
}

export function recipe(id, { command, python }, hint) {
  return h("details.fold", { id },
    h("summary", {}, say("repeat")),
    h("p.hint", {}, hint),
    code(say("command"), command),
    code("Python", python),
  );
}

function code(title, text) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(text);
    target.textContent = say("copied");
    setTimeout(() => (target.textContent = say("copy")), 2000);
  };
  return h("div.code", { role: "group", "aria-label": title },
    h("div.heading", {}, h("h3", {}, title), button(say("copy"), copy, { class: "small" })),
    h("pre", {}, text),
  );
}
