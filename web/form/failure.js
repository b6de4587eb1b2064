import { notice } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";

/**
 * Puts the server's cause and remedy in `place`, or clears it.
 * @param {HTMLElement} place
 * @param {import("../api/types.js").Failure | null} failure
 */
export function showFailure(place, failure) {
  if (place.dataset.message === failure?.message) return; // So that it is not read out again.
  if (failure) place.dataset.message = failure.message;
  else delete place.dataset.message;
  const models = failure?.code === "model_not_found" && h("a", { href: "#/models" }, "Open Models");
  fill(place, failure && notice("error", failure.message, " ", models));
}
