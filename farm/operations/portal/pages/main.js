// Signs in, keeps the portal up to date, and carries out what its forms and buttons ask for.

import { h, render } from "../page/dom.js";
import { forgetToken, get, hasToken, keepToken, post } from "./api.js";
import { jobCard, jobList, jobsOf } from "./jobs.js";
import { competition, describeSetups, nodes, owners, quota } from "./panels.js";

const POLL_MS = 1500;
const MAX_LOG = 200_000;
const upload = document.getElementById("upload");

let chosen = { id: null, log: "", offset: 0 };
// The setups and open competitions that can be picked, by their option's value.
let offers = {};
let presets = null;
let pollFailed = false;
let refreshing = Promise.resolve();

async function show() {
  const [me, status, { competitions }] = await Promise.all([get("me"), get("status.json"), get("competitions")]);
  presets ??= (await get("setups")).setups;
  const jobs = jobsOf(status);
  const job = jobs.find(({ id }) => id === chosen.id);
  if (job) await readLog(chosen);
  if (me.role === "operator") {
    render("nodes", nodes(status));
    render("owners", owners((await get("owners")).owners));
  }
  document.body.dataset.role = me.role;
  render("me", h("span", { class: "badge" }, `${me.name}, ${me.role}`), " ", h("span", { class: "muted" }, quota(me)));
  render("jobs", jobList(jobs, me, status.time));
  render("competitions", competitions.map((one) => competition(one, me)));
  showOffers(competitions.filter(({ open }) => open));
  const log = document.getElementById("log");
  const wasAtEnd = !log || log.scrollTop + log.clientHeight >= log.scrollHeight - 20;
  render("job", job && jobCard(job, chosen.log));
  if (wasAtEnd) document.getElementById("log")?.scrollTo(0, Number.MAX_SAFE_INTEGER);
}

async function readLog(following) {
  const { text, offset } = await get("job/log", { job: following.id, offset: following.offset });
  Object.assign(following, { log: (following.log + text).slice(-MAX_LOG), offset });
}

function showOffers(competitions) {
  const own = Object.entries(presets).map(([setup, setups]) => [setup, { query: { setup }, setups }]);
  const entries = competitions.map(({ name, setups }) => [`Competition ${name}`, { query: { competition: name }, setups }]);
  const picked = upload.elements.setup.value;
  offers = Object.fromEntries([...entries, ...own]);
  const options = (names) => names.map((name) => h("option", {}, name));
  render("setups", options(Object.keys(offers)));
  render("rules", options(Object.keys(presets)));
  if (picked in offers) upload.elements.setup.value = picked;
  describeOffer();
}

function describeOffer() {
  const offer = offers[upload.elements.setup.value];
  render("about-setup", offer && describeSetups(offer.setups));
  document.getElementById("own-budget").hidden = Boolean(offer?.query.competition);
}

/** One at a time, so that no piece of the log is read twice. */
function refresh() {
  refreshing = refreshing.then(async () => {
    if (!hasToken()) return;
    try {
      await show();
      if (pollFailed) render("banner");
      pollFailed = false;
    } catch (error) {
      pollFailed = true;
      complain(error);
    }
  });
  return refreshing;
}

function complain(error) {
  if (error.status === 401) {
    forgetToken();
    document.body.dataset.role = "";
  }
  render("banner", error.message);
}

const ACTIONS = {
  signIn: ({ token }, form) => (keepToken(token), form.reset()),
  signOut: () => (forgetToken(), location.reload()),
  choose(id) {
    chosen = { id, log: "", offset: 0 };
    scrollTo(0, 0);
  },
  async upload({ file, entry, setup, budget, repetitions }) {
    const query = { filename: file.name, entry, budget, repetitions, ...offers[setup].query };
    ACTIONS.choose((await post("jobs/upload", query, file)).id);
  },
  pause: (job) => post("pause", { job }),
  carryOn: (job) => post("pause", { job, undo: true }),
  cancel: (job) => post("job/cancel", { job }),
  drain: (node) => post("drain", { node }),
  takeBack: (node) => post("drain", { node, undo: true }),
  openReport: async (job) => location.assign((await post("job/link", { job, what: "report" })).url),
  async download(job) {
    const { url } = await post("job/link", { job, what: "results" });
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  },
  openCompetition: (fields, form) => post("competitions", fields).then(() => form.reset()),
  closeCompetition: (name) => post("competitions/close", { name }),
};

async function act(control, action, ...given) {
  render("banner");
  control.disabled = true;
  try {
    await ACTIONS[action](...given);
  } catch (error) {
    complain(error);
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
  event.preventDefault();
  act(form.querySelector("button"), form.getAttribute("id"), Object.fromEntries(new FormData(form)), form);
});
upload.elements.setup.addEventListener("change", describeOffer);

const poll = () => refresh().then(() => setTimeout(poll, POLL_MS));
poll();
