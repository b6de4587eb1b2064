import { ApiError, parse, UNREACHABLE } from "./client.js";

/**
 * The server-sent events of a response, with null for each keep-alive. EventSource can send no header and no body, and
 * hides both the keep-alives and the status of a refusal.
 * @param {Response} response
 * @returns {AsyncGenerator<{name: string, data: any} | null>}
 */
export async function* serverEvents(response) {
  const body = /** @type {ReadableStream} */ (response.body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "";;) {
    const { value, done } = await reader.read().catch(() => Promise.reject(new ApiError(UNREACHABLE)));
    if (done) return;
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const lines = block.split("\n");
      /** @param {string} name */
      const field = (name) => lines.find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1).trim();
      const [name, data] = [field("event"), field("data")];
      yield name || data ? { name: name ?? "message", data: data ? parse(data) : null } : null;
    }
  }
}
