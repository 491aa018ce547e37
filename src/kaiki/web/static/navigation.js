// Moving between the steps, which the browser's Back button retraces.

import { change, changed, state } from "./state.js";

export function go(step) {
  if (step === state.step) return;
  history.pushState(step, "");
  show(step);
}

/** Brings a control into view, whichever step or closed section it is in. */
export function reveal(id) {
  changed({ everywhere: true });
  const control = document.getElementById(id);
  if (!control) return;
  go(control.closest("[data-step]").dataset.step);
  control.closest("details")?.setAttribute("open", "");
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: "center" });
}

function show(step) {
  change(state, { step });
  scrollTo(0, 0);
  document.getElementById(`${step}-title`).focus({ preventScroll: true });
}

history.replaceState(state.step, "");
addEventListener("popstate", event => event.state && show(event.state));
