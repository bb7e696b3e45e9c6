// Tests and OBEs over time.

import { h } from "./dom.js";
import { duration, heading, nothing, rough, sum } from "./format.js";

const HEIGHT = 150;
const MARGIN = { left: 44, top: 8, bottom: 22 };
const MIN_AVERAGE_S = 10;
const MIN_AVERAGE_TESTS = 10;
const UNITS = [[1, "second"], [60, "minute"], [3600, "hour"]];

export function throughput({ throughput: bins }, width) {
  // The time before the first test, and the bin that is still filling, would only look like an outage.
  const first = Math.max(0, bins.tests.findIndex((count) => count > 0));
  const complete = bins.tests.length - 1 - first;
  const total = sum(bins.tests.slice(first, -1));
  if (complete < 2 || !total) return [heading("Throughput"), nothing("Waiting for tests.")];
  // Tests arrive in batches, or now and then from slow simulators, so each point is a moving average.
  const span = Math.ceil(Math.max(MIN_AVERAGE_S / bins.step_s, (MIN_AVERAGE_TESTS * complete) / total));
  const [unit, unitName] = UNITS.find(([s]) => (total / (complete * bins.step_s)) * s >= 5) ?? UNITS.at(-1);
  const rates = (counts) =>
    counts.slice(first, -1).map((_, i, shown) => {
      const averaged = shown.slice(Math.max(0, i + 1 - span), i + 1);
      return (sum(averaged) * unit) / (Math.min(span, complete) * bins.step_s);
    });
  const [tests, obes] = [rates(bins.tests), rates(bins.obes)];
  const key = (kind, words) => h("span", { class: "key" }, h("i", { class: `square ${kind}` }), words);
  return [
    heading(`Throughput per ${unitName}`, key("tests", `${rough(tests.at(-1))} tests`), key("obe", `${rough(obes.at(-1))} OBEs`)),
    chart(tests, obes, complete * bins.step_s, width),
  ];
}

function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value || 1));
  return magnitude * [1, 1.5, 2, 3, 4, 6, 8, 10].find((factor) => factor * magnitude >= value);
}

function chart(tests, obes, span, width) {
  const top = roundUp(Math.max(...tests));
  const x = (share) => (MARGIN.left + share * (width - MARGIN.left)).toFixed(1);
  const y = (rate) => MARGIN.top + (1 - rate / top) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const series = (rates, kind) => {
    const line = rates.map((rate, i) => `${x(i / Math.max(1, rates.length - 1))},${y(rate).toFixed(1)}`).join(" ");
    const area = `${x(0)},${y(0)} ${line} ${x(1)},${y(0)}`;
    return h("g", { class: kind }, h("polygon", { points: area }), h("polyline", { points: line }));
  };
  return h(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "Tests and OBEs over time" },
    [0, top / 2, top].map((rate) => [
      h("line", { x1: x(0), x2: x(1), y1: y(rate), y2: y(rate) }),
      h("text", { x: MARGIN.left - 8, y: y(rate) + 4, "text-anchor": "end" }, rough(rate)),
    ]),
    series(tests, "tests"),
    series(obes, "obe"),
    h("text", { x: x(0), y: HEIGHT - 4 }, `${duration(span)} ago`),
    h("text", { x: x(1), y: HEIGHT - 4, "text-anchor": "end" }, "now"),
  );
}
