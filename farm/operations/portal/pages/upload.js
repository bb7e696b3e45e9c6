// The form that sends a tool. It never picks a competition by itself, so no upload lands in the wrong one.

import { h, render } from "../page/dom.js";
import { post } from "./api.js";
import { describeSetups, entriesLeft } from "./competitions.js";

const form = document.getElementById("upload");
const { setup, entry, file } = form.elements;

// The open competitions and the presets, by their option's value.
let offers = new Map();

/** Returns what to tell, if the picked competition is gone. */
export function showOffers(competitions, presets) {
  const picked = setup.value;
  const entries = competitions.map((one) => [`Competition ${one.name}`, { ...one, query: { competition: one.name } }]);
  const trials = Object.entries(presets.forms).map(([name, form]) => [`Trial ${name}`, { form, setups: presets.setups[name], query: { setup: name } }]);
  offers = new Map([...entries, ...trials]);
  render("setups", h("option", { value: "" }, "Choose…"), [...offers.keys()].map((name) => h("option", { value: name }, name)));
  setup.value = offers.has(picked) ? picked : "";
  describeOffer();
  return picked !== setup.value && `${picked} has closed, and takes no more entries.`;
}

function describeOffer() {
  const offer = offers.get(setup.value);
  const competition = offer?.query.competition;
  const limit = competition ? entriesLeft(offer) : "A trial counts in no competition.";
  render("about-setup", offer && `${describeSetups(offer.setups)}. ${limit ?? ""}`);
  render("about-file", offer?.form.file ?? "A file, or a zipped folder");
  render("about-entry", offer?.form.entry);
  render("send", competition ? `Enter ${competition}` : offer ? "Run the trial" : "Submit");
  entry.placeholder = offer?.form.default_entry ?? "";
  // Disabled too, or what is left in a hidden field could block the form.
  entry.disabled = entry.parentElement.hidden = !offer?.form.entry;
  const budget = document.getElementById("own-budget");
  budget.disabled = budget.hidden = !offer?.query.setup;
}

/** Returns the new job's id. */
export async function send({ file: picked, setup: offer, ...more }) {
  const query = { filename: picked.name, ...more, ...offers.get(offer).query };
  const content = await picked.arrayBuffer().catch(() => {
    file.value = "";
    throw new Error(`${picked.name} has changed since you picked it. Pick it again.`);
  });
  const { id } = await post("jobs/upload", query, content);
  form.reset();
  return id;
}

setup.addEventListener("change", describeOffer);
