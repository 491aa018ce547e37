// Every word comes from kaiki's catalogue, in both languages at once.

import { setup, state } from "./state.js";

/** One of the page's words by its key, or a sentence from kaiki. */
export function say(words, values = {}) {
  if (typeof words !== "string") return words[state.lang];
  return setup.words[words][state.lang].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
