// Competitions and setups for everybody; nodes and owners for operators.

import { h } from "../page/dom.js";
import { bar, countOf, counts, duration, heading, nothing, rough } from "../page/format.js";
import { button } from "./jobs.js";

const MEASURES = { coverage: "Coverage", distinct_obes: "Distinct OBEs", obes: "OBEs", sparseness: "Sparseness" };

export function describeSetups(setups) {
  const one = ({ simulator, budget, repetitions, speed_limit_kmh, oob_tolerance }) =>
    `${countOf(repetitions, "run")} of ${budget} on ${simulator}, ` +
    `${speed_limit_kmh ? `${speed_limit_kmh} km/h` : "no speed limit"}, tolerance ${oob_tolerance}`;
  return setups.map(one).join("; ");
}

export function quota({ budget, budget_s, used_s, jobs, under_way }) {
  const used = budget ? `${Math.round((100 * used_s) / budget_s)}% of ${budget} used` : `${duration(used_s)} of budget used`;
  return `${used} · ${under_way}${jobs === null ? "" : ` of ${jobs}`} under way`;
}

export function competition({ name, open, setups, leaderboard }, me) {
  const closing = open && me.role === "operator" && button("closeCompetition", name, "Close entries");
  const boards = setups.map((setup) => [
    h("p", { class: "detail" }, `${setup.name}: ${describeSetups([setup])}`),
    board(leaderboard.filter((row) => row.setup === setup.name)),
  ]);
  return h("div", { class: "card" }, heading(`Competition ${name}`, open ? closing || "open" : "closed"), boards);
}

function board(rows) {
  if (!rows.length) return nothing("No entry has finished yet.");
  const figures = (cell) => Object.keys(MEASURES).map((key, i) => cell(key, { class: i < 2 ? "number" : "number minor" }));
  const line = (row) =>
    h(
      "tr",
      {},
      h("td", { class: "muted" }, row.rank ?? "–"),
      h("td", { class: "name" }, row.owner, row.newer_under_way && h("span", { class: "badge running" }, "newer under way")),
      figures((key, style) => h("td", style, row[key] === null ? "–" : rough(row[key]))),
    );
  const head = h("tr", {}, h("th", {}, "#"), h("th", {}, "Author"), figures((key, style) => h("th", style, MEASURES[key])));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(line)));
}

export function nodes(status) {
  const rows = status.nodes.map(({ name, simulators }) => {
    const isOut = simulators.drained + simulators.quarantined > 0;
    const action = name !== "unplaced" && (isOut ? button("takeBack", name, "Take back") : button("drain", name, "Drain"));
    return h("li", {}, h("span", { class: "strong" }, name), h("span", { class: "muted" }, counts(simulators)), h("span", { class: "aside" }, action));
  });
  return [heading("Nodes"), rows.length ? h("ul", { class: "rows scroll" }, rows) : nothing("None are up.")];
}

export function owners(people) {
  const rows = people.map((person) =>
    h(
      "li",
      {},
      h("span", { class: "strong" }, person.name),
      h("span", { class: "badge" }, person.revoked_at ? "revoked" : person.role),
      h("span", { class: "muted" }, `${countOf(person.submitted, "job")} · ${quota(person)}`),
      person.budget && bar(Math.min(1, person.used_s / person.budget_s)),
    ),
  );
  return [heading("Owners"), h("ul", { class: "rows scroll" }, rows)];
}
