// Polls status.json, and says so plainly when what it shows is no longer current.

import { h, render } from "./dom.js";
import { errors, obes } from "./events.js";
import { duration, isDriving, isOpen } from "./format.js";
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
    showContact("ended", "Stopped", "Stopped", `The campaign has ended, and its farm stopped ${silence} ago.`);
    return;
  }
  if (latest?.stopping) {
    showContact("ended", "Stopped", "Stopped", `The farm was stopped ${silence} ago. Its unfinished jobs resume when it starts again.`);
    return;
  }
  const cause = latest?.jobs.some(isOpen) ? "The farm has ended, stopped or become unreachable. " : "";
  const words = `Lost contact ${silence} ago. ${cause}What follows is out of date. Still trying.`;
  showContact("lost", "No contact", "No contact", words);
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
  setTimeout(poll, POLL_MS);
}

document.addEventListener("click", (event) => {
  if (rememberFolding(event)) render("jobs", jobs(latest));
  const link = event.target.closest('a[href^="runbook.html"]');
  if (link && runbookCopy && document.body.dataset.contact !== "live") {
    event.preventDefault();
    open(runbookCopy + link.hash);
  }
});

poll();
