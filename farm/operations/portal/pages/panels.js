// Everybody's quota; nodes and owners for operators.

import { h } from "../page/dom.js";
import { bar, countOf, counts, duration, heading, nothing } from "../page/format.js";
import { button } from "./jobs.js";

export function quota({ budget, budget_s, used_s, booked_s, jobs, under_way }) {
  const amount = (seconds) => (budget ? `${Math.round((100 * seconds) / budget_s)}%` : duration(seconds));
  const booked = booked_s > 0 ? `, ${amount(booked_s)} booked` : "";
  return `${amount(used_s)} of ${budget ?? "budget"} used${booked} · ${under_way}${jobs === null ? "" : ` of ${jobs}`} under way`;
}

export function nodes(status) {
  const rows = status.nodes.map(({ name, simulators }) => {
    const isOut = simulators.drained + simulators.quarantined > 0;
    const action = name !== "unplaced" && (isOut ? button("takeBack", name, "Take back") : button("drain", name, "Drain"));
    return h("li", {}, h("span", { class: "strong" }, name), h("span", { class: "muted" }, counts(simulators)), h("span", { class: "aside" }, action));
  });
  return [heading("Nodes"), rows.length ? h("ul", { class: "rows scroll" }, rows) : nothing("None are up.")];
}

export function owners(people, byUse) {
  const sorted = byUse ? [...people].sort((a, b) => b.used_s - a.used_s || b.booked_s - a.booked_s) : people;
  const rows = sorted.map((person) =>
    h(
      "li",
      {},
      h("span", { class: "strong" }, person.name),
      h("span", { class: "badge" }, person.revoked_at ? "revoked" : person.role),
      h("span", { class: "muted" }, `${countOf(person.submitted, "job")} · ${quota(person)}`),
      person.budget && bar(Math.min(1, person.used_s / person.budget_s)),
    ),
  );
  return [heading("Owners", button("sortOwners", "", byUse ? "Sort by name" : "Sort by use", "link")), h("ul", { class: "rows scroll" }, rows)];
}
