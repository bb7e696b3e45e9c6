const unpack = (text) => {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).text();
};

// A button with a case's number opens it over the page. Each line has a title, a command and markup.
let cases;
document.addEventListener("click", async ({ target }) => {
  const dialog = document.querySelector("dialog");
  const number = target.closest("[data-case]")?.dataset.case;
  if (target === dialog || target.matches("dialog .close")) dialog.close();
  if (number === undefined) return;
  cases ??= (await unpack(dialog.dataset.cases)).split("\n");
  const [title, command, markup] = JSON.parse(cases[number]);
  const [heading, body, outside] = ["h4", ".body", ".outside"].map((one) => dialog.querySelector(one));
  heading.textContent = title;
  body.innerHTML = markup;
  outside.hidden = !command;
  outside.querySelector("p").textContent = markup ? "In a file of its own:" : "This page doesn't hold it. This shows it:";
  outside.querySelector("pre").textContent = command;
  dialog.showModal();
  body.querySelector(`[data-anchor="${target.value}"]`)?.scrollIntoView({ block: "center" });
  body.dispatchEvent(new Event("opened", { bubbles: true }));
});

// Each link holds a packed CSV file. `chosen` gives the numbers of the rows that a filter has kept.
const chosen = new Map();
for (const link of document.querySelectorAll("[data-csv]")) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const [head, ...lines] = (await unpack(link.dataset.csv)).split(/(?<=\n)/);
    const text = [head, ...(chosen.get(link)?.map((number) => lines[number]) ?? lines)].join("");
    const file = new Blob([/[^\0-\x7f]/.test(text) ? "\ufeff" : "", text], { type: "text/csv" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: link.download }).click();
  });
}

const plain = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "").replace(/\s+/g, " ").trim();
// "run 2" is no part of "run 21".
const holds = (text, phrase) => text.includes(/(^| )[\d.]+$/.test(phrase) ? ` ${phrase} ` : phrase);

// Words stay together for as long as some row has them so: "apex left bend" is "apex" and "left bend".
function phrasesOf(typed, rows) {
  return plain(typed).split(/[,:…]/).flatMap((part) => {
    const phrases = [];
    for (const word of part.split(" ").filter(Boolean)) {
      const longer = `${phrases.at(-1)} ${word}`;
      const fits = (phrase) => rows.some(({ text }) => text.includes(phrase));
      const isValue = /^[\d.]+$/.test(word) && fits(`| ${phrases.at(-1)} # `);
      if (phrases.length && (isValue || fits(longer))) phrases[phrases.length - 1] = longer;
      else phrases.push(word);
    }
    return phrases;
  });
}

for (const box of document.querySelectorAll(".searchable")) {
  const [body, field, count, more] = ["tbody", "input", "output", ".more"].map((one) => box.querySelector(one));
  const [csv, latex] = ["[data-csv]", "[download$='.tex']"].map((one) => box.parentNode.querySelector(one));
  const headings = [...box.querySelectorAll("th:not(.case)")];
  const isText = headings.map((heading) => heading.matches(".text, .tool, .log"));
  const names = headings.map((heading) => plain(heading.textContent.replace(/\(.*/, "")));
  const rows = [...body.rows].map((row, number) => {
    const cells = [...row.querySelectorAll("td:not(.case)")].map((cell) => cell.textContent.trim());
    const words = cells.map((cell, n) => (isText[n] ? plain(cell) : `${names[n]} # ${names[n]} ${plain(cell)}`));
    return { row, number, cells, text: `| ${words.join(" | ")} |` };
  });
  let limit = Number(box.dataset.step);

  const show = () => {
    const phrases = phrasesOf(field.value, rows);
    const found = rows.filter(({ text }) => phrases.every((phrase) => holds(text, phrase)));
    const shown = found.slice(0, limit).map(({ row }) => row);
    for (const row of shown) row.hidden = false;
    body.replaceChildren(...shown);
    count.textContent = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    more.hidden = found.length <= limit;
    chosen.set(csv, phrases.length ? found.map(({ number }) => number) : undefined);
    if (latex) latex.hidden = phrases.length > 0;
  };
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const order = new Intl.Collator("en", { numeric: true }).compare;
      // A cell without a number goes last, whichever the direction.
      const number = (text) => (text === "–" ? sign * Number.MAX_VALUE : parseFloat(text.replace(/[,<]/g, "")));
      const compare = isText[column] ? order : (a, b) => number(a) - number(b);
      rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      show();
    });
  });
  field.addEventListener("input", show);
  // After Back, the browser puts the text back without an event.
  addEventListener("pageshow", () => setTimeout(show));
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  box.querySelector(".filter").hidden = false;
  show();
}
