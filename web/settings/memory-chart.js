import { fill, h, svg } from "../ui/dom.js";
import { memorySize } from "../ui/format.js";

const SHOWN_SECONDS = 120;
const LONGEST_GAP_SECONDS = 10; // The page samples only while it is seen, and a line must not invent the rest.
const SERIES = ["Processes", "Tensors"];

/** The last two minutes of memory. */
export function memoryChart() {
  /** @type {{time: number, bytes: number[]}[]} */
  let samples = [];
  const plot = svg("svg", { viewBox: `0 0 ${SHOWN_SECONDS} 100`, preserveAspectRatio: "none", role: "img" });
  const scale = h("div", { class: "scale", "aria-hidden": "true" });
  const legend = h("div", { class: "legend" });
  const axis = h("div", { class: "ruler", "aria-hidden": "true" }, h("span", {}, "2 min ago"), h("span", {}, "now"));

  return {
    element: h("figure", { class: "chart" }, legend, h("div", { class: "plot" }, scale, plot), axis),
    /**
     * @param {number} time
     * @param {number[]} bytes One figure for each series.
     */
    add(time, bytes) {
      samples = [...samples.filter((sample) => sample.time >= time - SHOWN_SECONDS), { time, bytes }];
      const top = 2 ** Math.ceil(Math.log2(1.1 * Math.max(2 ** 20, ...samples.flatMap((sample) => sample.bytes))));
      const lines = SERIES.map((_, series) => {
        const points = samples.map((sample, index) => {
          const joined = index > 0 && sample.time - samples[index - 1].time < LONGEST_GAP_SECONDS;
          const [x, y] = [SHOWN_SECONDS - (time - sample.time), 100 - 100 * sample.bytes[series] / top];
          return `${joined ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}h0`;
        });
        return svg("path", { class: `series-${series}`, d: points.join("") });
      });
      fill(
        plot,
        svg("path", { class: "grid-lines", d: [0, 50, 100].map((y) => `M0 ${y}H${SHOWN_SECONDS}`).join("") }),
        ...lines,
      );
      plot.setAttribute("aria-label", `Memory over the last two minutes, on a scale up to ${memorySize(top)}`);
      fill(scale, ...[top, top / 2, 0].map((value) => h("span", {}, value ? memorySize(value) : "0")));
      fill(
        legend,
        ...SERIES.map((name, series) =>
          h("span", { class: `series-${series}` }, `${name} `, h("b", {}, memorySize(bytes[series])))
        ),
      );
    },
  };
}
