// A competition: its rules, the caller's entries, the open leaderboard and the final.

import { h } from "../page/dom.js";
import { bar, heading, nothing, percent, rough } from "../page/format.js";
import { button } from "./jobs.js";

const MOMENT = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
const FINAL = {
  hidden: "Its setups and seeds are hidden until it is done.",
  waiting: "It begins once the entries under way have ended.",
  queued: "It is in the queue.",
  failed: "It has failed, and waits for the organizer.",
  cancelled: "It was cancelled, and waits for the organizer.",
};

export const describeSetups = (setups) => setups.map(({ name, about }) => `${name}: ${about}`).join("; ");

export const entriesLeft = ({ max_entries, entries_used }) =>
  max_entries && `You have used ${entries_used} of ${max_entries} ${max_entries === 1 ? "entry" : "entries"}.`;

export function competition(one, me) {
  const { name, open, deadline, your_entry: own, final } = one;
  const isOperator = me.role === "operator";
  const isCutShort = ["failed", "cancelled"].includes(final?.status);
  const until = deadline ? ` until ${new Date(deadline * 1000).toLocaleString("en-GB", MOMENT)}` : "";
  const actions = [
    final?.status === "done" && button("openFinal", name, "Open the final's report", "primary"),
    isOperator && open && button("closeCompetition", name, "Close entries"),
    isOperator && isCutShort && button("retryFinal", name, "Carry on with the final"),
    isOperator && final?.job && button("show", final.job, "The final's job"),
    isOperator && button("downloadAll", name, "Download everything"),
  ];
  const counting = own && `Your ${own.chosen_at ? "chosen" : "latest finished"} entry counts: ${own.campaign}, ${own.id}.`;
  return h(
    "div",
    { class: "card" },
    heading(`Competition ${name}`, open ? `open${until}` : "closed"),
    h("p", { class: "detail" }, [open && !isOperator && entriesLeft(one), counting].filter(Boolean).join(" ")),
    actions.some(Boolean) && h("div", { class: "actions" }, actions),
    final && h("div", { class: "final" }, h("h3", {}, "Final"), final.status === "done" ? phase(final) : progress(final)),
    h("div", { class: "open-phase" }, h("h3", {}, "Open phase"), phase(one)),
  );
}

function progress({ status, progress, error }) {
  const words = FINAL[status] ?? `It is under way: ${percent(progress)}.`;
  return [h("p", { class: "detail" }, words), status === "running" && bar(progress), error && h("p", { class: "bad" }, error)];
}

function phase({ setups, boards, leaderboard, verdicts = {} }) {
  const tables = Object.entries(boards).map(([name, titles]) => [
    verdicts[name] && h("p", { class: "strong verdict" }, verdicts[name]),
    board(name, titles, leaderboard.filter((row) => row.setup === name)),
  ]);
  return [h("p", { class: "detail" }, describeSetups(setups)), tables.length ? tables : nothing("No entry has finished yet.")];
}

function board(name, titles, rows) {
  const figures = (cell) => Object.keys(titles).map((key, i) => cell(key, { class: i < 2 ? "number" : "number minor" }));
  const line = (row) =>
    h(
      "tr",
      {},
      h("td", { class: "muted" }, row.rank ?? "–"),
      h("td", { class: "name" }, row.owner, row.newer_under_way && h("span", { class: "badge running" }, "newer under way")),
      figures((key, style) => h("td", style, row[key] === null ? "–" : rough(row[key]))),
    );
  const head = h("tr", {}, h("th", {}, "#"), h("th", {}, name), figures((key, style) => h("th", style, titles[key])));
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(line))));
}
