for (const box of document.querySelectorAll(".searchable")) {
  const [body, field, count, more] = ["tbody", "input", "output", ".more"].map((one) => box.querySelector(one));
  const rows = [...body.rows].map((row) => {
    const cells = [...row.cells].map((cell) => cell.textContent);
    return { row, cells, text: cells.join(" ").toLowerCase() };
  });
  const step = Number(box.dataset.step);
  let limit = step;

  const show = () => {
    const phrases = field.value.toLowerCase().split(",").map((phrase) => phrase.trim());
    const found = rows.filter(({ text }) => phrases.every((phrase) => text.includes(phrase)));
    const shown = found.slice(0, limit).map(({ row }) => row);
    for (const row of shown) row.hidden = false;
    body.replaceChildren(...shown);
    count.textContent = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    more.hidden = found.length <= limit;
  };
  const headings = [...box.querySelectorAll("th")];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const order = new Intl.Collator("en", { numeric: true }).compare;
      // A cell without a number goes last, whichever the direction.
      const number = (text) => (text === "–" ? sign * Number.MAX_VALUE : parseFloat(text.replace(/[,<]/g, "")));
      const compare = heading.matches(".text, .tool, .log") ? order : (a, b) => number(a) - number(b);
      rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      show();
    });
  });
  field.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  box.querySelector(".filter").hidden = false;
  show();
}
