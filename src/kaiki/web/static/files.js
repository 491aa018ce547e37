// Choosing a file and saying how to read it. `source` is "data", or "newData" for prediction.

import { foldedOptions, optionFields, refusalFor } from "./controls.js";
import { h } from "./dom.js";
import { readingForm } from "./options.js";
import { Refusal, ask } from "./server.js";
import { change, setup, state } from "./state.js";
import { prediction, preview, upload } from "./tasks.js";
import { say } from "./words.js";

export function send(source, file) {
  const work = async job => {
    if (file.size > setup.maxUpload) throw new Refusal({ code: "too_large", message: "tooLarge" });
    return ask(`uploads?name=${encodeURIComponent(file.name)}`, file, job);
  };
  upload[source].run(work, stored => use(source, stored));
}

export function use(source, stored) {
  // A file that was corrected and chosen again is read as before.
  const reading = state[source]?.name === stored.name ? state[source].reading : {};
  upload[source].refusal = null;
  if (stored.file !== state[source]?.file) (source === "data" ? preview : prediction).value = null;
  change(state, { [source]: { ...stored, reading } });
}

export function filePicker(source, detail) {
  const id = `${source}-file`;
  const chosen = state[source];
  const onchange = ({ target }) => {
    if (target.files.length) send(source, target.files[0]);
    target.value = ""; // so that the same file can be chosen again
  };
  return h("div", {},
    h("div.drop", { class: chosen && "filled" },
      h("div", {},
        h("strong", {}, chosen ? chosen.name : say("drop")),
        h("p.hint", {}, chosen ? detail : say("formats")),
      ),
      h("input.unseen", { id, type: "file", onchange }),
      h("label.button", { for: id, class: !chosen && "primary" },
        say(chosen ? "anotherFile" : "file"),
      ),
    ),
    refusalFor(id),
  );
}

export function readingOptions(source) {
  const form = readingForm(source);
  return h("div", {},
    h("div.grid", {}, optionFields(form, "sheet")),
    foldedOptions(say("howToRead"), form, "reading"),
  );
}

/** A file may be dropped anywhere on the page. `onDrop` is given it. */
export function acceptDrops(onDrop) {
  const over = on => event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", on);
  };
  addEventListener("dragover", over(true));
  addEventListener("dragleave", over(false));
  addEventListener("drop", event => {
    over(false)(event);
    if (event.dataTransfer.files.length) onDrop(event.dataTransfer.files[0]);
  });
}
