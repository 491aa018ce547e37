// Requests to kaiki. An answer is lines of JSON: any progress, then a result or a refusal.

export const token = new URLSearchParams(location.search).get("token");

/** `message` is a sentence in each language, or the key of one of the page's words. */
export class Refusal extends Error {
  constructor({ code, message, column }) {
    super(code);
    Object.assign(this, { code, message, column });
  }
}

/** Aborting `job.signal` stops the work in kaiki too. */
export async function ask(path, request, job = {}) {
  const body = request instanceof Blob ? request : JSON.stringify(request);
  const response = await send(path, { method: "POST", body, signal: job.signal });
  for await (const line of lines(response)) {
    const event = JSON.parse(line);
    if (event.refusal) throw new Refusal(event.refusal);
    if ("result" in event) return event.result;
    job.onProgress?.(event.progress);
  }
  throw stopped();
}

/** Saved from memory, so that the browser does not record an address with the token. */
export async function download(path, request, name, job) {
  const file = await ask(path, request, job);
  const response = await send(`files/${file}`, { signal: job.signal });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function send(path, options) {
  const headers = { "X-Kaiki-Token": token };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw stopped();
  });
  if (response.ok) return response;
  const code = response.status === 403 ? "locked" : "failed";
  throw new Refusal({ code, message: code });
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const parts = value.split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}

function stopped() {
  return new Refusal({ code: "stopped", message: "stopped" });
}
