function explore(root) {
  const { axes, shown, through, samples, boundaries, verdicts, colours, radius, kernel, beyond, near } = JSON.parse(root.dataset.map);
  const CELLS = 60, SIDE = 600;
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const apart = (one, other) => one.reduce((sum, value, n) => sum + (value - other[n]) ** 2, 0);
  const valueOf = ({ low, high, words }, place) => words[place] ?? Number((low + place * (high - low)).toPrecision(3));
  const spread = ({ words }, share) => (words.length ? Math.floor(share * words.length) : share);
  const shareOf = ({ words }, place) => (words.length ? (place + 0.5) / words.length : place);
  const spans = samples.map(({ points }) =>
    axes.map((_, n) => [Math.min, Math.max].map((end) => points.map((point) => point[n]).reduce((a, b) => end(a, b)))));

  const nearness = (square) => kernel.reduce((sum, [weight, sharpness]) => sum + weight / (1 + sharpness * square), 0);
  const isInside = ({ stretch, supports, weights, bias }, place) => {
    const stretched = place.map((_, n) => place.reduce((sum, value, k) => sum + value * stretch[k][n], 0));
    return supports.reduce((sum, support, n) => sum + weights[n] * nearness(apart(stretched, support)), bias) > 0;
  };
  const judge = (place) => {
    const isExplored = samples.every(({ points }, own) =>
      spans[own].every(([low, high], n) => place[n] >= low - beyond && place[n] <= high + beyond) &&
      points.some((point) => apart(point, place) < radius ** 2));
    return isExplored ? isInside(boundaries[0], place) + 2 * isInside(boundaries[1], place) : 4;
  };
  const placeAt = (...shares) => through.map((value, n) => (shown.includes(n) ? spread(axes[n], shares[shown.indexOf(n)]) : value));

  const canvas = make("canvas", { width: SIDE, height: SIDE, role: "img", ariaLabel: "The map" });
  const reading = make("output"), controls = make("div");
  const draw = () => {
    const pen = canvas.getContext("2d"), size = SIDE / CELLS;
    for (let cell = 0; cell < CELLS ** 2; cell++) {
      const [x, y] = [cell % CELLS, Math.floor(cell / CELLS)];
      pen.fillStyle = colours[judge(placeAt((x + 0.5) / CELLS, 1 - (y + 0.5) / CELLS))];
      pen.fillRect(x * size, y * size, size, size);
    }
    for (const { points, failed } of samples.length > 1 ? [] : samples) {
      points.forEach((point, row) => {
        if (point.some((value, n) => !shown.includes(n) && Math.abs(value - through[n]) > near)) return;
        const [x, y] = shown.map((n) => shareOf(axes[n], point[n]));
        pen.beginPath();
        pen.arc(x * SIDE, (1 - y) * SIDE, 3.5, 0, 7);
        pen.fillStyle = failed[row] ? "#1c2430" : "#fff";
        pen.fill();
        pen.stroke();
      });
    }
  };
  const lay = () => {
    const choosers = ["Across", "Upwards"].map((title, side) => {
      const { low, high, words } = axes[shown[side]];
      const onchange = ({ target: { selectedIndex } }) => {
        if (selectedIndex === shown[1 - side]) shown.reverse();
        shown[side] = selectedIndex;
        lay();
      };
      const options = axes.map(({ name }, n) => make("option", { selected: n === shown[side] }, name));
      const range = words.join(", ") || [low, high].map((end) => Number(end.toPrecision(3))).join(" to ");
      return make("label", {}, title, make("select", { onchange }, ...options), range);
    });
    const sliders = axes.map((axis, n) => {
      const value = make("b", {}, valueOf(axis, through[n]));
      const oninput = ({ target }) => {
        value.textContent = valueOf(axis, (through[n] = target.valueAsNumber));
        draw();
      };
      const [max, step] = axis.words.length ? [axis.high, 1] : [1, "any"];
      return make("label", {}, axis.name, make("input", { type: "range", max, step, value: through[n], oninput }), value);
    });
    const keys = [...new Set(verdicts)].map((word) =>
      make("span", {}, make("i", { style: `background:${colours[verdicts.indexOf(word)]}` }), word));
    controls.replaceChildren(...choosers, ...sliders.filter((_, n) => !shown.includes(n)), make("p", {}, ...keys), reading);
    draw();
  };
  canvas.onpointerdown = canvas.onpointermove = ({ offsetX, offsetY }) => {
    const place = placeAt(...[offsetX / canvas.clientWidth, 1 - offsetY / canvas.clientHeight].map((share) => Math.min(share, 0.999)));
    reading.textContent = `${shown.map((n) => `${axes[n].name} ${valueOf(axes[n], place[n])}`).join(", ")}: ${verdicts[judge(place)]}`;
  };
  root.append(canvas, controls);
  lay();
}

for (const root of document.querySelectorAll(".explorer")) {
  root.closest("details").addEventListener("toggle", () => explore(root), { once: true });
}
