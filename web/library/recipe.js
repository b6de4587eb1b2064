import { sizeOf } from "../api/job-words.js";
import { facts } from "../ui/blocks.js";
import { count, dotted, duration, fileSize, memorySize, moment, words } from "../ui/format.js";

// The fields of a request that the recipe gives in its own words, or that are only ids.
const TOLD = new Set(
  `kind prompt text model seed size frames fps device engine metadata normalize format lora
  image audio clip next_clip control control_lora ref_audio embeddings voice document lines cast edits`.split(/\s+/),
);

/**
 * How a result was made.
 * @param {import("../api/types.js").Job} job
 */
export function recipe({ request, result, route, content, started_at: started, finished_at: finished }) {
  const made = result ?? {};
  const photos = [request?.image ?? []].flat().map((photo) => photo.name ?? "a photo");
  /** @type {{name: string, strength: number, matched: number, tensors: number}[]} */
  const loras = made.loras ?? [];
  /** @type {[string, string, string?][]} */
  const options = Object.entries(request ?? {}).filter(([name]) => !TOLD.has(name)).map((
    [name, value],
  ) => [words(name), String(value)]);
  const frames = made.span && `Frames ${made.span.first} to ${made.span.end - 1}`;
  return facts([
    ["Enhanced prompt", made.enhanced_prompt],
    ["Model", made.model],
    ["Voice", made.voice ?? request?.voice],
    [
      "Cast",
      request?.cast?.map((/** @type {Record<string, string>} */ role) => `${role.speaker}: ${role.voice}`).join(", "),
    ],
    ["Lines", made.lines?.total.toLocaleString("en"), request?.edits && `${request.edits.length} remade on request`],
    ["Seed", made.seed],
    ["Size", sizeOf(made)],
    [
      "Length",
      made.duration && duration(made.duration),
      made.frames && `${count(made.frames, "frame")} at ${Number(made.fps.toFixed(3))} fps`,
    ],
    ["Made anew", frames],
    ["Photos", photos.join(", ")],
    ...loras.map(({ name, strength, matched, tensors }) => /** @type {[string, string, string]} */ ([
      "LoRA",
      `${name} at ${strength}`,
      `${matched} of ${count(tensors, "tensor")} matched`,
    ])),
    ...options,
    [
      "Engine",
      route && (route.engine === "cloud" ? "The LTX cloud" : `${route.engine} ${route.version} on ${route.device}`),
      route?.reason,
    ],
    ["Peak memory", made.peak_memory_bytes && memorySize(made.peak_memory_bytes)],
    ["Made", finished !== null && dotted(moment(finished), started && `in ${duration(finished - started)}`)],
    ["File", content && dotted(extensionOf(made).toUpperCase(), fileSize(content.bytes))],
  ]);
}

/**
 * @param {import("../api/types.js").Fields | null} result
 * @returns {string}
 */
export const extensionOf = (result) => result?.format ?? "mp4";
