// The list of jobs, and the chosen one with its progress, its log and what can be done with it.

import { h } from "../page/dom.js";
import { bar, clock, heading, nothing, statusBadge } from "../page/format.js";
import { facts, toolTable } from "../page/jobs.js";

export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.status);

export const button = (action, subject, words, kind = "") =>
  h("button", { type: "button", class: kind, "data-action": action, "data-subject": subject }, words);

/** Each submitted job with what the live page knows of it, the unfinished ones first. */
export function jobsOf({ submitted, jobs }) {
  const all = submitted.map((record) => {
    const live = jobs.find((job) => job.id === record.id) ?? {};
    const status = hasEnded(record) ? record.status : record.paused ? "paused" : live.status;
    return { ...live, ...record, status: status && !(hasEnded(live) && !hasEnded(record)) ? status : record.status };
  });
  return [...all.filter((job) => !hasEnded(job)), ...all.filter(hasEnded).reverse()];
}

export function jobList(jobs, me, now) {
  const queued = jobs.filter((job) => job.status === "queued").length;
  const rows = jobs.map((job) =>
    h(
      "li",
      {},
      button("choose", job.id, job.campaign, "link"),
      statusBadge(job),
      h("span", { class: "aside" }, [me.role === "operator" && job.owner, job.id, clock(job.submitted_at, now)].filter(Boolean).join(" · ")),
      !hasEnded(job) && bar(job.progress ?? 0),
    ),
  );
  return [
    heading(me.role === "operator" ? "All jobs" : "Your jobs", queued > 0 && `${queued} in the queue`),
    rows.length ? h("ul", { class: "rows scroll" }, rows) : nothing("None yet."),
  ];
}

export function jobCard(job, log) {
  const isUnderWay = !hasEnded(job);
  const actions = [
    job.status === "done" && button("openReport", job.id, "Open the report", "primary"),
    job.status !== "queued" && button("download", job.id, "Download results"),
    isUnderWay && (job.paused ? button("carryOn", job.id, "Continue") : button("pause", job.id, "Pause")),
    isUnderWay && button("cancel", job.id, "Cancel job"),
  ];
  return h(
    "div",
    { class: "card" },
    h("div", { class: "heading" }, h("h2", {}, job.campaign), statusBadge(job), h("span", { class: "aside" }, job.tools ? facts(job) : job.id)),
    bar(job.progress ?? 0),
    job.error && h("p", { class: "bad detail" }, job.error),
    h("div", { class: "actions" }, actions),
    job.tools?.length > 0 && toolTable(job),
    h("pre", { id: "log", "aria-label": "Log", tabindex: 0 }, log || "The log is empty so far."),
  );
}
