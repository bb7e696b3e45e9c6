// The list of jobs, and the chosen one with its progress, its log and what can be done with it.

import { h } from "../page/dom.js";
import { bar, clock, heading, nothing, statusBadge } from "../page/format.js";
import { facts, toolTable } from "../page/jobs.js";

export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.status);

export const button = (action, subject, words, kind = "") =>
  h("button", { type: "button", class: kind, "data-action": action, "data-subject": subject }, words);

/** A job's record with what the live page knows of it. */
export function withProgress(record, { jobs }) {
  const live = jobs.find((job) => job.id === record.id) ?? {};
  const status = hasEnded(record) ? record.status : record.paused ? "paused" : live.status;
  return { ...live, ...record, status: status && !(hasEnded(live) && !hasEnded(record)) ? status : record.status };
}

export function jobsHeading({ submitted }, me) {
  const queued = submitted.filter((job) => job.status === "queued").length;
  return heading(me.role === "operator" ? "All jobs" : "Your jobs", queued > 0 && `${queued} in the queue`);
}

/** One page of jobs, the unfinished ones first. */
export function jobList({ submitted, older }, { page, search }, status, me) {
  const jobs = submitted.map((record) => withProgress(record, status));
  const rows = [...jobs.filter((job) => !hasEnded(job)), ...jobs.filter(hasEnded).reverse()].map((job) =>
    h(
      "li",
      {},
      button("show", job.id, job.campaign, "link"),
      statusBadge(job),
      isEntry(job) && h("span", { class: "muted" }, `entry of ${job.competition}`),
      h("span", { class: "aside" }, [me.role === "operator" && job.owner, job.id, clock(job.submitted_at, status.time)].filter(Boolean).join(" · ")),
      !hasEnded(job) && bar(job.progress ?? 0),
    ),
  );
  const turning = [page > 1 && button("turnTo", page - 1, "Newer"), older > 0 && button("turnTo", page + 1, `${older} older`)];
  return [
    rows.length ? h("ul", { class: "rows scroll" }, rows) : nothing(search ? "No job has these words." : "None yet."),
    turning.some(Boolean) && h("div", { class: "actions" }, turning),
  ];
}

const isEntry = (job) => Boolean(job.competition) && !job.finalists;

export function jobCard(job, log, competitions) {
  const mayChoose = job.status === "done" && competitions.some(({ name, open }) => open && name === job.competition);
  const isUnderWay = !hasEnded(job);
  const actions = [
    job.status === "done" && button("openReport", job.id, "Open the report", "primary"),
    mayChoose && (job.chosen_at ? button("unchoose", job.id, "Let my latest count") : button("choose", job.id, "Choose for the final")),
    job.status !== "queued" && button("download", job.id, "Download results"),
    isUnderWay && (job.paused ? button("carryOn", job.id, "Continue") : button("pause", job.id, "Pause")),
    isUnderWay && button("cancel", job.id, "Cancel job"),
  ];
  return h(
    "div",
    { class: "card" },
    h("div", { class: "heading" }, h("h2", {}, job.campaign), statusBadge(job), h("span", { class: "aside" }, [job.id, isEntry(job) && `entry of ${job.competition}`, job.tools && facts(job)].filter(Boolean).join(" · "))),
    bar(job.progress ?? 0),
    job.error && h("p", { class: "bad detail" }, job.error),
    h("div", { class: "actions" }, actions),
    job.tools?.length > 0 && toolTable(job),
    h("pre", { id: "log", "aria-label": "Log", tabindex: 0 }, log || "The log is empty so far."),
  );
}
