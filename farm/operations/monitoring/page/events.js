// What happened lately: errors, and OBEs drawn as road and trajectory.

import { h } from "./dom.js";
import { duration, countOf, heading, nameOf, nothing, sum, whole } from "./format.js";

export function errors({ errors, jobs, time }) {
  const items = errors.map(({ at, message, count, node, run, job }) => {
    const place = [`${duration(time - at)} ago`, node, jobs.length > 1 && job && nameOf(job, jobs), run, count > 1 && `${whole(count)} times`];
    return h("li", {}, h("span", { class: "muted" }, place.filter(Boolean).join(" · ")), h("p", {}, message));
  });
  return [heading("Recent errors"), items.length ? h("ul", { class: "errors scroll" }, items) : nothing("None.")];
}

export function obes({ obes, jobs, time }) {
  const figures = obes.map((obe) =>
    h(
      "figure",
      { title: `${obe.tool}, setup ${obe.setup}, repetition ${obe.repetition}, test ${obe.index}` },
      drawing(obe),
      h(
        "figcaption",
        {},
        h("span", { class: "strong" }, obe.tool),
        jobs.length > 1 && h("span", {}, nameOf(obe.job, jobs)),
        h("span", { class: "muted" }, `test ${obe.index} · off to the ${obe.side} · ${duration(time - obe.at)} ago`),
      ),
    ),
  );
  const found = sum(jobs.map((job) => job.obes));
  const none = found
    ? `${countOf(found, "OBE")} so far. Those from before the farm's last start, and authors' own, are not drawn here.`
    : "No car has left its lane yet.";
  return [
    heading("Latest OBEs", "The car's path, up to where it left its lane"),
    figures.length ? h("div", { class: "figures" }, figures) : nothing(none),
  ];
}

function drawing({ road, trajectory, lane_width_m }) {
  // The map's y axis points up, and the screen's down.
  const line = (points) => points.map(([x, y]) => `${x},${-y}`).join(" ");
  const [xs, ys] = [0, 1].map((axis) => [...road, ...trajectory].map((point) => point[axis]));
  const margin = 3 * lane_width_m;
  const [left, top] = [Math.min(...xs) - margin, -Math.max(...ys) - margin];
  const [width, height] = [Math.max(...xs) + margin - left, -Math.min(...ys) + margin - top];
  const dot = (point, kind, share) =>
    point && h("circle", { class: kind, cx: point[0], cy: -point[1], r: share * Math.max(width / 1.4, height) });
  return h(
    "svg",
    { viewBox: `${left} ${top} ${width} ${height}`, role: "img", "aria-label": "Road and trajectory" },
    h("polyline", { class: "road", points: line(road), "stroke-width": 2 * lane_width_m }),
    h("polyline", { class: "divider", points: line(road) }),
    h("polyline", { class: "trajectory", points: line(trajectory) }),
    dot(trajectory[0], "start", 0.018),
    dot(trajectory.at(-1), "exit", 0.05),
  );
}
