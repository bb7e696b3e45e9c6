// Every simulator, by node, with the nodes in trouble first.

import { h } from "./dom.js";
import { countOf, counts, duration, heading, nameOf, nothing, whole } from "./format.js";
import { stateCounts, troubledNodes } from "./headline.js";

// Up to this many simulators are spelt out; more become squares with tooltips.
const MAX_SPELT_OUT = 12;
const natural = new Intl.Collator("en", { numeric: true }).compare;

const square = (state, title) => h("i", { class: `square ${state}`, title });

export function pool(status) {
  const legend = Object.entries(stateCounts(status.nodes))
    .filter(([, count]) => count)
    .map(([state, count]) => h("span", { class: "key" }, square(state), `${whole(count)} ${state}`));
  const byNode = new Map(status.nodes.map((node) => [node.name, []]));
  for (const { run, ...simulator } of status.simulators) {
    const job = run && status.jobs.length > 1 ? `${nameOf(simulator.job, status.jobs)}: ` : "";
    byNode.get(simulator.node).push({ ...simulator, run: run && job + run });
  }
  const troubled = troubledNodes(status);
  const place = ({ name }) => (troubled.includes(name) ? troubled.indexOf(name) : troubled.length);
  const nodes = [...status.nodes].sort((a, b) => place(a) - place(b) || natural(a.name, b.name));
  const spelt = status.simulators.length <= MAX_SPELT_OUT;
  const cards = nodes.map((node) => card(node, byNode.get(node.name), troubled.includes(node.name), spelt));
  return [
    heading("Simulators", legend),
    nodes.length ? h("div", { class: `nodes scroll ${spelt ? "spelt" : ""}` }, cards) : nothing("None are up."),
  ];
}

function card(node, simulators, troubled, spelt) {
  const { lost, failing, unreachable, quarantined, drained } = node.simulators;
  const notes = [counts({ lost, failing, unreachable, quarantined, drained }), node.restarts && countOf(node.restarts, "restart")];
  return h(
    "div",
    { class: `node ${troubled ? "warning" : ""} ${simulators.length > 48 ? "crowded" : ""}` },
    h("h3", { title: node.name }, node.name),
    h("span", { class: "note" }, notes.filter(Boolean).join(", ")),
    h("div", { class: "simulators" }, simulators.map(spelt ? line : (one) => square(one.state, tooltip(one)))),
  );
}

function tooltip({ name, state, state_age_s, run, tests }) {
  return `${name}: ${state} for ${duration(state_age_s)}${run ? `, on ${run}` : ""}, ${countOf(tests, "test")}`;
}

function line(simulator) {
  const { name, state, state_age_s, run, tests } = simulator;
  return h(
    "div",
    { class: "simulator", title: tooltip(simulator) },
    square(state),
    h("span", { class: "strong" }, name),
    h("span", {}, `${state} ${duration(state_age_s)}`),
    h("span", { class: "muted" }, run ?? ""),
    h("span", { class: "muted number" }, countOf(tests, "test")),
  );
}
