// Amounts as people read them, and the small parts that several panels share.

import { h } from "./dom.js";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const whole = (value) => WHOLE.format(value);
export const rough = (value) => ROUGH.format(value);
export const sum = (values) => Object.values(values).reduce((total, value) => total + value, 0);
export const countOf = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (ratio) => `${Math.floor(ratio * 100 + 1e-6)}%`;
export const isOpen = (job) => !["done", "failed", "cancelled"].includes(job.status);

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  return hours ? `${hours} h ${minutes % 60} min` : `${minutes} min`;
}

export function clock(unixTime, now = unixTime) {
  const date = new Date(unixTime * 1000);
  const today = date.toDateString() === new Date(now * 1000).toDateString();
  const day = today ? {} : { weekday: "short", day: "numeric", month: "short" };
  return date.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit" });
}

export function counts(byName) {
  const present = Object.entries(byName).filter(([, count]) => count);
  return present.map(([name, count]) => `${whole(count)}\u00a0${name}`).join(", ");
}

export function bar(ratio, kind = "") {
  return h("span", { class: `bar ${kind}` }, h("span", { style: `width:${(ratio * 100).toFixed(1)}%` }));
}

export function heading(title, ...aside) {
  return h("div", { class: "heading" }, h("h2", {}, title), h("span", { class: "aside" }, aside));
}

export const nothing = (words) => h("p", { class: "nothing" }, words);

export const isDriving = (job) => job.track === "driving";

const STATUS_WORDS = { interrupted: "will resume", unknown: "out of contact" };

/** A job that ended with nothing to show for it is not green. */
export const statusBadge = ({ status, trouble, held_up }) =>
  h("span", { class: `badge ${trouble || held_up ? "failed" : status}` }, trouble ?? (held_up ? "held up" : STATUS_WORDS[status] ?? status));

/** Words in which `this` is a command. */
export const withCode = (words) => words.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** A job's name, with its id where another job has the same. */
export function nameOf(id, jobs) {
  const name = jobs.find((job) => job.id === id)?.campaign ?? id;
  return jobs.some((job) => job.id !== id && job.campaign === name) ? `${name} (${id})` : name;
}
