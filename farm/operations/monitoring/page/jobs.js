// Each job's progress and leaderboard.

import { h } from "./dom.js";
import { bar, countOf, counts, duration, heading, isDriving, isOpen, nothing, percent, statusBadge, sum, whole } from "./format.js";

const MAX_ROWS = 100;

// What the reader has folded or unfolded, by job.
const unfolded = new Map();

export function rememberFolding(event) {
  const details = event.target.closest("summary")?.parentElement;
  if (!details?.dataset.job) return false;
  event.preventDefault();
  unfolded.set(details.dataset.job, !details.open);
  return true;
}

export function jobs(status) {
  if (!status.jobs.length) return h("div", { class: "card" }, heading("Jobs"), nothing("No jobs yet."));
  const ordered = [...status.jobs.filter(isOpen), ...status.jobs.filter((job) => !isOpen(job)).reverse()];
  return ordered.map((job, i) => {
    const isUnfolded = unfolded.get(job.id) ?? (i === 0 || (i < 3 && isOpen(job)));
    const body = job.tools.length ? toolTable(job) : nothing(job.hidden ? "A final's figures are only in its report." : isOpen(job) ? "It has not started yet." : "No figures were kept.");
    return h("details", { class: "card", "data-job": job.id, open: isUnfolded ? "" : null }, summary(job), job.cause ? h("p", { class: "bad detail" }, job.cause) : null, body);
  });
}

export const toolTable = (job) => (isDriving(job) ? leaderboard(job) : runTable(job));

export function facts(job) {
  if (!job.tools.length) return job.hidden ? percent(job.progress) : "";
  const found = isDriving(job) ? [countOf(sum(job.tests), "test"), countOf(job.obes, "OBE")] : [countOf(sum(job.runs), "run")];
  if (isDriving(job) && job.tests.fail > job.obes) found.push(countOf(job.tests.fail - job.obes, "other failure"));
  const elapsed = `${job.status === "running" ? "running" : "ran"} for ${duration(job.elapsed_s)}`;
  return [percent(job.progress), ...found, job.time_left_s === null ? elapsed : `${duration(job.time_left_s)} left`].join(" · ");
}

function summary(job) {
  return h(
    "summary",
    { class: "heading", title: `Job ${job.id}${job.location && `, with results in ${job.location}`}` },
    h("h2", {}, job.campaign),
    statusBadge(job),
    job.id !== job.campaign && h("span", { class: "muted" }, job.id),
    h("span", { class: "aside totals" }, facts(job)),
  );
}

function leaderboard({ tools }) {
  const setups = [...new Set(tools.map((tool) => tool.setup))];
  const ranked = setups.flatMap((setup) => rank(tools.filter((tool) => tool.setup === setup)));
  const head = h(
    "tr",
    {},
    h("th", {}, "#"),
    h("th", {}, "Tool"),
    setups.length > 1 && h("th", {}, "Setup"),
    h("th", { class: "number" }, "OBEs"),
    h("th", { class: "minor" }),
    ["Tests", "Invalid", "Errors", "Runs ended"].map((title, i) => h("th", { class: i === 0 || i === 2 ? "number" : "number minor" }, title)),
    h("th", { colspan: 2, class: "budget minor" }, "Budget used"),
  );
  const rows = ranked.slice(0, MAX_ROWS).map((tool) => row(tool, setups.length > 1));
  return table(head, rows, ranked.length);
}

/** A track without roads has no OBEs to rank by, so its tools show how far they have come. */
function runTable({ tools }) {
  const withSetup = tools.some((tool) => tool.setup !== tools[0].setup);
  const head = h("tr", {}, h("th", {}, "Tool"), withSetup && h("th", {}, "Setup"), h("th", {}, "Runs"), h("th", { colspan: 2 }, "Progress"));
  const rows = tools.slice(0, MAX_ROWS).map((tool) =>
    h(
      "tr",
      {},
      nameCell(tool),
      withSetup && h("td", { class: "setup" }, tool.setup),
      h("td", {}, counts(tool.runs)),
      h("td", { class: "gauge" }, bar(tool.progress)),
      h("td", { class: "number" }, percent(tool.progress)),
    ),
  );
  return table(head, rows, tools.length);
}

function table(head, rows, total) {
  return h(
    "div",
    { class: "scroll" },
    h("table", {}, h("thead", {}, head), h("tbody", {}, rows)),
    total > rows.length && nothing(`${whole(total - rows.length)} more are in status.json.`),
  );
}

function nameCell({ tool, runs: { crashed, timeout } }) {
  return h(
    "td",
    { class: "name" },
    h("span", { class: "tool" }, tool),
    crashed + timeout > 0 && h("span", { class: "badge failed" }, counts({ crashed, timeout })),
  );
}

/** Tools compete within a setup, and equal counts share a place. */
function rank(tools) {
  const sorted = [...tools].sort((a, b) => b.obes - a.obes);
  return sorted.map((tool) => ({
    ...tool,
    place: sorted.findIndex((other) => other.obes === tool.obes) + 1,
    share: tool.obes / (sorted[0].obes || 1),
  }));
}

function row(tool, withSetup) {
  const { pending, running } = tool.runs;
  const runs = sum(tool.runs), others = tool.tests.fail - tool.obes;
  return h(
    "tr",
    {},
    h("td", { class: "muted" }, tool.place),
    nameCell(tool),
    withSetup && h("td", { class: "setup" }, tool.setup),
    h("td", { class: "number strong" }, whole(tool.obes), others > 0 && h("small", { class: "muted" }, ` + ${countOf(others, "other failure")}`)),
    h("td", { class: "gauge minor" }, bar(tool.share, "obe")),
    h("td", { class: "number" }, whole(sum(tool.tests))),
    h("td", { class: "number minor" }, whole(tool.tests.invalid)),
    h("td", { class: `number ${tool.tests.error ? "bad" : "muted"}` }, whole(tool.tests.error)),
    h("td", { class: "number minor", title: counts(tool.runs) }, `${runs - pending - running} / ${runs}`),
    h("td", { class: "gauge budget minor", title: `${tool.budget} a run` }, bar(tool.budget_used_ratio)),
    h("td", { class: "number minor" }, percent(tool.budget_used_ratio)),
  );
}
