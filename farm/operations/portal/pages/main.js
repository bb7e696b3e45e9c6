// Signs in, keeps the portal up to date, and carries out what its forms and buttons ask for.

import { h, render } from "../page/dom.js";
import { forgetToken, get, keepToken, post, token } from "./api.js";
import { competition } from "./competitions.js";
import { button, jobCard, jobList, jobsHeading, withProgress } from "./jobs.js";
import { nodes, owners, quota } from "./panels.js";
import { send, showOffers } from "./upload.js";

const POLL_MS = 1500;
const MAX_LOG = 200_000;
const search = document.getElementById("search");

let chosen = { id: sessionStorage.getItem("job"), log: "", offset: 0 };
let listing = { search: "", page: 1 };
let ownersByUse = false;
let presets = null;
// What the last action had to say stays until the next, whatever becomes of the polls.
let troubles = {};
let refreshing = Promise.resolve();

async function show(signedIn) {
  const calls = [get("me"), get("status.json"), get("jobs", listing), get("competitions")];
  const [me, status, jobs, { competitions }] = await Promise.all(calls);
  presets ??= await get("setups");
  const job = await follow(chosen);
  const people = me.role === "operator" && (await get("owners")).owners;
  if (token() !== signedIn) return;
  document.body.dataset.role = me.role;
  render("nodes", people && nodes(status));
  render("owners", people && owners(people, ownersByUse));
  render("me", h("span", { class: "badge" }, `${me.name}, ${me.role}`), " ", h("span", { class: "muted" }, quota(me)));
  render("jobs-heading", jobsHeading(status, me));
  render("jobs", jobList(jobs, listing, status, me));
  render("competitions", competitions.map((one) => competition(one, me)));
  const options = Object.keys(presets.forms).map((name) => h("option", {}, name));
  render("rules", h("option", { value: "" }, "Choose…"), options);
  render("finals", h("option", { value: "" }, "The same, with a secret seed"), options);
  const closed = showOffers(competitions.filter(({ open }) => open), presets);
  if (closed) tell({ action: closed });
  const log = document.getElementById("log");
  const wasAtEnd = !log || log.scrollTop + log.clientHeight >= log.scrollHeight - 20;
  render("job", job && jobCard(withProgress(job, status), chosen.log, competitions));
  if (wasAtEnd) document.getElementById("log")?.scrollTo(0, Number.MAX_SAFE_INTEGER);
}

/** The chosen job, unless its folder has been deleted. */
async function follow(following) {
  if (!following.id) return null;
  try {
    const job = await get("job", { job: following.id });
    const { text, offset } = await get("job/log", { job: following.id, offset: following.offset });
    Object.assign(following, { log: (following.log + text).slice(-MAX_LOG), offset });
    return job;
  } catch (error) {
    if (![400, 404].includes(error.status)) throw error;
    return (following.id = null);
  }
}

/** One at a time, so that no piece of the log is read twice. */
function refresh() {
  refreshing = refreshing.then(async () => {
    const signedIn = token();
    if (signedIn === null) return;
    try {
      await show(signedIn);
      tell({ poll: null });
    } catch (error) {
      if (token() !== signedIn) return;
      if (error.status === 401) signOut(error.message);
      else tell({ poll: `${error.message} Still trying.` });
    }
  });
  return refreshing;
}

function tell(news) {
  troubles = { ...troubles, ...news };
  const words = troubles.action ?? troubles.poll;
  render("banner", words && [h("span", {}, words), troubles.action && button("dismiss", "", "Dismiss")]);
}

/** Nothing is left for whoever signs in next. */
function signOut(why = null) {
  forgetToken();
  for (const form of document.forms) form.reset();
  for (const id of ["job", "jobs", "competitions", "owners", "nodes", "me"]) render(id);
  [chosen, listing, search.value] = [{ id: null }, { search: "", page: 1 }, ""];
  document.body.dataset.role = "";
  tell({ action: why, poll: null });
}

function ask(question) {
  const dialog = document.getElementById("question");
  render("asked", question);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

const open = async (path, query) => location.assign((await post(path, { ...query, what: "report" })).url);

async function download(path, query) {
  const { url } = await post(path, { ...query, what: "results" });
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}

const ACTIONS = {
  signIn: (fields, form) => (form.reset(), keepToken(fields.token)),
  signOut: () => signOut(),
  dismiss() {},
  show(id) {
    chosen = { id, log: "", offset: 0 };
    sessionStorage.setItem("job", id);
    scrollTo(0, 0);
  },
  turnTo: (page) => (listing = { ...listing, page: Number(page) }),
  sortOwners: () => (ownersByUse = !ownersByUse),
  upload: async (fields) => ACTIONS.show(await send(fields)),
  pause: (job) => post("pause", { job }),
  carryOn: (job) => post("pause", { job, undo: true }),
  cancel: async (job) => (await ask(`Cancel job ${job}? What has finished is kept.`)) && post("job/cancel", { job }),
  choose: (job) => post("job/choose", { job }),
  unchoose: (job) => post("job/choose", { job, undo: true }),
  drain: (node) => post("drain", { node }),
  takeBack: (node) => post("drain", { node, undo: true }),
  openReport: (job) => open("job/link", { job }),
  download: (job) => download("job/link", { job }),
  openFinal: (name) => open("competitions/link", { name }),
  downloadAll: (name) => download("competitions/link", { name }),
  async openCompetition({ deadline, ...fields }, form) {
    await post("competitions", { ...fields, deadline: deadline && new Date(deadline).toISOString() });
    form.reset();
  },
  closeCompetition: async (name) => (await ask(`Close ${name} for good, and start its final?`)) && ACTIONS.retryFinal(name),
  retryFinal: (name) => post("competitions/close", { name }),
};

async function act(control, action, ...given) {
  tell({ action: null });
  control.disabled = true;
  try {
    await ACTIONS[action](...given);
  } catch (error) {
    if (error.status === 401) signOut(error.message);
    else tell({ action: error.status === 0 ? `${error.message} Try again once it is back.` : error.message });
  }
  await refresh();
  control.disabled = false;
}

document.addEventListener("click", ({ target }) => {
  const { action, subject } = target.dataset;
  if (action) act(target, action, subject);
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  act(form.querySelector("button"), form.getAttribute("id"), Object.fromEntries(new FormData(form)), form);
});
search.addEventListener("input", () => {
  listing = { search: search.value, page: 1 };
  refresh();
});

const poll = () => refresh().then(() => setTimeout(poll, POLL_MS));
poll();
