// The three answers that someone on call needs first: is it healthy, when will it end, which machine.

import { h } from "./dom.js";
import { bar, clock, countOf, counts, duration, isOpen, nameOf, percent, sum, whole, withCode } from "./format.js";

export const VERDICTS = { ok: "Healthy", warning: "Needs attention", critical: "In trouble" };
const SIGNS = { ok: "✓", warning: "!", critical: "✕" };

function tile(level, question, answer, ...details) {
  return h("div", { class: `card tile ${level}` }, h("h2", {}, question), h("p", { class: "answer" }, answer), details);
}

const detail = (words) => h("p", { class: "detail" }, words);

export function health({ health: { level, problems }, jobs, stopping }) {
  if (stopping) return tile("warning", "Farm", "Stopping", detail("Unfinished jobs resume when it starts again."));
  const answer = [h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[level]), VERDICTS[level]];
  if (!problems.length) {
    const running = jobs.filter((job) => job.status === "running");
    if (!running.length) return tile(level, "Farm", answer, detail(jobs.some(isOpen) ? "Its jobs are waiting." : "No job is running."));
    const written = duration(Math.max(...running.map((job) => job.flush_age_s)));
    const queued = countOf(sum(running.map((job) => job.queued)), "road");
    return tile(level, "Farm", answer, detail(`${queued} queued · results written ${written} ago`));
  }
  const items = problems.map(({ name, message, advice }, i) =>
    h(
      "li",
      {},
      h("a", { href: `runbook.html#${name.toLowerCase()}`, target: "_blank", title: "What to do" }, message),
      problems.findIndex((other) => other.name === name) === i && h("p", { class: "advice" }, withCode(advice)),
    ),
  );
  return tile(level, "Farm", answer, h("ul", { class: "problems" }, items));
}

export function finish({ jobs, time }) {
  const open = jobs.filter(isOpen);
  const running = open.filter((job) => job.status === "running");
  if (!jobs.length) return tile("", "Time left", "No jobs", detail("The farm is waiting for work."));
  if (!open.length) {
    const { id, status, trouble, progress, elapsed_s } = jobs.at(-1);
    const answer = trouble ? "Failed" : { done: "Finished", cancelled: "Stopped", failed: "Failed" }[status];
    return tile("", "Time left", answer, bar(progress), detail(`${nameOf(id, jobs)} ran for ${duration(elapsed_s)}`));
  }
  const progress = sum(open.map((job) => job.progress * job.size)) / (sum(open.map((job) => job.size)) || 1);
  const done = `${percent(progress)} of ${open.length === 1 ? nameOf(open[0].id, jobs) : `${open.length} jobs`}`;
  const estimates = running.map((job) => job.time_left_s).filter((seconds) => seconds !== null);
  if (open.some((job) => job.status === "unknown")) return tile("", "Time left", "Unknown", bar(progress), detail(done));
  if (!estimates.length && running.some((job) => job.held_up)) {
    return tile("", "Time left", "Held up", bar(progress), detail(done));
  }
  if (!estimates.length) {
    const idle = open.some((job) => job.status === "paused") ? "Paused" : "Waiting";
    return tile("", "Time left", running.length ? "Estimating…" : idle, bar(progress), detail(done));
  }
  const left = Math.max(...estimates);
  const partial = estimates.length < open.length;
  const end = `ends ${partial ? "after" : "about"} ${clock(time + left, time)}`;
  return tile("", "Time left", duration(left) + (partial ? " or more" : ""), bar(progress), detail(`${done} · ${end}`));
}

/** Node names, the worst first. */
export function troubledNodes({ health }) {
  return [...new Set(health.problems.map((problem) => problem.node).filter(Boolean))];
}

export function stateCounts(nodes) {
  const states = { busy: 0, idle: 0 };
  for (const node of nodes) {
    for (const [state, count] of Object.entries(node.simulators)) states[state] = (states[state] ?? 0) + count;
  }
  return states;
}

export function machines(status) {
  const [worst, ...others] = troubledNodes(status);
  const states = stateCounts(status.nodes);
  const parts = Object.entries(states).map(([state, count]) => h("span", { class: state, style: `flex:${count}` }));
  const pool = [h("span", { class: "bar stacked" }, parts)];
  if (!worst) {
    const placed = status.nodes.filter((node) => node.name !== "unplaced");
    const drained = placed.filter((node) => node.simulators.drained).length;
    const state = drained ? `, ${whole(drained)} drained` : status.health.level === "ok" ? ", no trouble" : "";
    const fine = placed.length ? countOf(placed.length, "node") + state : "None yet";
    return tile("", "Machines", fine, pool, detail(`Simulators: ${counts(states) || "none"}`));
  }
  const more = others.length > 2 ? ` and ${whole(others.length - 2)} more` : "";
  return tile(
    "warning",
    others.length ? `Worst of ${others.length + 1} machines in trouble` : "Machine in trouble",
    worst,
    pool,
    detail(`Simulators: ${counts(states) || "none"}`),
    others.length > 0 && detail(`Also ${others.slice(0, 2).join(", ")}${more}`),
  );
}
