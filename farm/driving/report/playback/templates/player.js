function setUp(player) {
  const { t, cars, rivals, signals, pictures, view } = JSON.parse(player.dataset.drive);
  const [map, car, button, slider, follow, clock, picture] = [
    ".map", ".car", "button", "[type=range]", "[type=checkbox]", ".clock", "img",
  ].map((selector) => player.querySelector(selector));
  const whole = map.getAttribute("viewBox"), last = t.length - 1;
  let request = 0;

  const show = () => {
    const now = slider.valueAsNumber;
    car.setAttribute("points", cars[now]);
    player.querySelectorAll(".rival").forEach((rival, n) => rival.setAttribute("points", rivals[n][now]));
    const [rear, front] = [car.points[0], car.points[2]];
    const around = [(rear.x + front.x - view) / 2, (rear.y + front.y - view) / 2, view, view];
    map.setAttribute("viewBox", follow.checked ? around.join(" ") : whole);
    clock.textContent = `${t[now].toFixed(1)} s`;
    slider.setAttribute("aria-valuetext", clock.textContent);
    player.querySelectorAll(".value").forEach((value, n) => {
      value.textContent = signals[n][now].toFixed(value.dataset.digits);
    });
    const across = (100 * (t[now] - t[0])) / (t[last] - t[0] || 1);
    for (const cursor of player.querySelectorAll(".cursor")) cursor.setAttribute("d", `M${across},0v100`);
    if (picture) picture.src = pictures.findLast(([taken]) => taken <= t[now])[1];
  };
  const pause = () => {
    cancelAnimationFrame(request);
    request = 0;
    button.textContent = "Play";
  };
  const play = () => {
    const from = t[slider.valueAsNumber % last || 0], began = performance.now();
    const step = () => {
      const due = from + (performance.now() - began) / 1000;
      slider.value = t.findLastIndex((time) => time <= due);
      show();
      if (slider.valueAsNumber === last) pause();
      else request = requestAnimationFrame(step);
    };
    button.textContent = "Pause";
    step();
  };

  button.addEventListener("click", () => (request ? pause() : play()));
  slider.addEventListener("input", pause);
  player.addEventListener("input", show);
  player.querySelector(".controls").hidden = false;
  show();
  return play;
}

document.querySelectorAll(".player").forEach(setUp);
document.addEventListener("opened", ({ target }) => target.querySelectorAll(".player").forEach((one) => setUp(one)()));
