import { models } from "../api/catalog.js";
import { failureOf, get } from "../api/client.js";
import { card, facts, notice, section } from "../ui/blocks.js";
import { h, renderer } from "../ui/dom.js";
import { dotted, words } from "../ui/format.js";

/** @typedef {import("../api/types.js").Runtime} Runtime */

const COLUMNS = ["Tasks", "Model", "Runs on", "Why"];

/** @type {Record<string, string>} */
const TASKS = { lora: "LoRA", ic_lora: "IC-LoRA", ic_lora_depth: "IC-LoRA by depth", talk: "Talking clip" };

/**
 * Tasks that go the same way share a row.
 * @param {Runtime["capabilities"]} capabilities
 */
function table(capabilities) {
  /** @type {Map<string, Runtime["capabilities"][0] & {tasks: string[]}>} */
  const ways = new Map();
  for (const each of capabilities) {
    const key = JSON.stringify({ ...each, capability: null });
    const task = TASKS[each.capability] ?? words(each.capability);
    ways.set(key, { ...each, tasks: [...ways.get(key)?.tasks ?? [], task] });
  }
  const rows = [...ways.values()].map(({ tasks, model, on_disk: onDisk, route, reason }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, dotted(...tasks)),
      h("td", {}, model, model && !onDisk && h("small", {}, "not downloaded")),
      h("td", {}, route ? `${route.engine} ${route.version} on ${route.device}` : "Unavailable"),
      h("td", { class: "muted" }, reason, route?.quality_warning && notice("warning", route.quality_warning)),
    )
  );
  const head = h("thead", {}, h("tr", {}, ...COLUMNS.map((name) => h("th", { scope: "col" }, name))));
  return h("table", { "aria-label": "Routing" }, head, h("tbody", {}, ...rows));
}

/** The routing table, the exact versions, and the warnings for low-bit weights. */
export function routingSections() {
  const routing = card();
  const versions = card();
  const warnings = card();
  const showRouting = renderer(routing, (/** @type {Runtime["capabilities"] | string} */ state) => [
    typeof state === "string" ? h("p", { class: "muted" }, state) : table(state),
  ]);
  const showVersions = renderer(versions, (/** @type {Runtime["provenance"]} */ parts) => [
    facts(parts.map(({ component, version }) => [component, version])),
  ]);
  const showWarnings = renderer(
    warnings,
    (/** @type {string[][]} */ lines) =>
      lines.length
        ? lines.map(([model, warning]) => notice("warning", h("strong", {}, model), ` ${warning}`))
        : [h("p", { class: "muted" }, "No downloaded model has low-bit weights that cost quality.")],
  );

  showRouting("Asking each engine…");
  models.watch(async (all) => {
    if (!all) return;
    showWarnings(all.flatMap(({ id, on_disk: onDisk, quality_warning: text }) => onDisk && text ? [[id, text]] : []));
    try {
      /** @type {Runtime} */
      const runtime = await get("/v1/runtime");
      showRouting(runtime.capabilities);
      showVersions(runtime.provenance);
    } catch (error) {
      showRouting(failureOf(error).message);
    }
  });
  return [
    section("Routing", routing),
    h("div", { class: "columns" }, section("Versions", versions), section("Quality", warnings)),
  ];
}
