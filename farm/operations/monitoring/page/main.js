// Polls status.json, and says so plainly when what it shows is no longer current.

import { h, render } from "./dom.js";
import { errors, obes } from "./events.js";
import { duration, isDriving, isOpen, withCode } from "./format.js";
import { VERDICTS, finish, health, machines } from "./headline.js";
import { jobs, rememberFolding } from "./jobs.js";
import { pool } from "./pool.js";
import { throughput } from "./throughput.js";

const POLL_MS = 1000;
const PATIENCE_MS = 4000;
// A fast farm finds OBEs quicker than anyone can look at them.
const OBE_HOLD_MS = 4000;

let latest = null;
let heardAt = Date.now();
let obesDrawnAt = 0;
// The runbook is needed most when the farm is down, so the page keeps a copy.
let runbookCopy = null;

function show(status) {
  document.body.dataset.roads = !status.jobs.length || status.simulators.length > 0 || status.jobs.some(isDriving);
  render("simulator", h("span", { class: "badge" }, `simulator: ${status.simulator}`));
  render("health", health(status));
  render("finish", finish(status));
  render("machines", machines(status));
  render("jobs", jobs(status));
  render("pool", pool(status));
  render("errors", errors(status));
  render("throughput", throughput(status, document.getElementById("throughput").clientWidth - 32));
  if (Date.now() - obesDrawnAt > OBE_HOLD_MS && !document.querySelector("#obes figure:hover")) {
    render("obes", obes(status));
    if (status.obes.length) obesDrawnAt = Date.now();
  }
  showContact("live", "Live", VERDICTS[status.health.level], null);
}

function showSilence() {
  const silence = duration((Date.now() - heardAt) / 1000);
  if (latest?.finished) {
    const [problem] = latest.health.problems;
    const words = problem
      ? [problem.message.replace(/\.?$/, ". "), withCode(problem.advice)]
      : `The campaign has ended, and its farm stopped ${silence} ago.`;
    const hasFailed = problem && problem.name !== "FarmJobStopped";
    const state = hasFailed ? "Failed" : "Stopped";
    showContact(hasFailed ? "failed" : "ended", state, state, words);
    return;
  }
  if (latest?.stopping) {
    showContact("ended", "Stopped", "Stopped", `The farm was stopped ${silence} ago. Its unfinished jobs resume when it starts again.`);
    return;
  }
  const advice = latest?.jobs.some(isOpen) ? `If the farm has died, ${latest.restart}. ` : "";
  showContact("lost", "No contact", "No contact", withCode(`Lost contact ${silence} ago. ${advice}What follows is out of date. Still trying.`));
  if (!latest) return;
  const unknown = { status: "unknown", time_left_s: null, held_up: false };
  latest = { ...latest, jobs: latest.jobs.map((job) => (isOpen(job) ? { ...job, ...unknown } : job)) };
  render("finish", finish(latest));
  render("jobs", jobs(latest));
}

function showContact(state, label, title, banner) {
  document.body.dataset.contact = state;
  document.title = `${title} · SDC Farm`;
  render("contact", label);
  render("banner", banner);
}

async function poll() {
  try {
    const response = await fetch("status.json", { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(`status.json answered ${response.status}`);
    latest = await response.json();
    heardAt = Date.now();
    show(latest);
    runbookCopy ??= URL.createObjectURL(await (await fetch("runbook.html")).blob());
  } catch (error) {
    console.warn(error);
    showSilence();
  }
  timer.postMessage(POLL_MS);
}

const timer = new Worker("timer.js");
timer.onmessage = poll;

document.addEventListener("click", (event) => {
  if (rememberFolding(event)) render("jobs", jobs(latest));
  const link = event.target.closest('a[href^="runbook.html"]');
  if (link && runbookCopy) {
    event.preventDefault();
    open(runbookCopy + link.hash);
  }
});

poll();
