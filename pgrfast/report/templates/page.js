"use strict";

const MOST_PRINTED = 500;
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function make(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// What is folded away is neither searched nor sorted by.
const textOf = (cell) => (cell.querySelector("summary") ?? cell).textContent;

function numberIn(text) {
  const beyond = text[0] === ">" ? 0.5 : text[0] === "<" ? -0.5 : 0;
  return parseFloat(text.replace(/[,<>]/g, "")) + beyond;
}

// Only the rows of the current page are in the document, so long tables stay quick.
function enliven(box) {
  const table = box.querySelector("table");
  const body = table.tBodies[0];
  const written = [...body.children];
  const size = Number(box.dataset.page ?? written.length);
  let sorted = written, found = written, words = [], first = 0, texts = null;
  let showPlace = () => {};

  function show(page = found.slice(first, first + size)) {
    page.forEach((row) => { row.hidden = false; });
    body.replaceChildren(...page);
    showPlace();
  }

  function filter() {
    if (words.length && !texts) {
      const lineOf = (row) => [...row.cells].map(textOf).join(" ").toLowerCase();
      texts = new Map(written.map((row) => [row, lineOf(row)]));
    }
    found = sorted.filter((row) => words.every((word) => texts.get(row).includes(word)));
    first = 0;
    show();
  }

  // Each click goes on from ascending to descending to the order as written. Blanks stay last.
  function sortBy(heading) {
    const was = heading.getAttribute("aria-sort");
    const sign = was === null ? 1 : was === "ascending" ? -1 : 0;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    if (sign) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = heading.className === "n" ? (a, b) => numberIn(a) - numberIn(b) : collator.compare;
    const keyed = written.map((row) => [textOf(row.cells[heading.cellIndex]), row]);
    if (sign) keyed.sort(([a], [b]) => !a - !b || sign * compare(a, b) || 0);
    sorted = keyed.map(([, row]) => row);
    filter();
  }

  for (const heading of table.tHead.rows[0].cells) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(heading);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(heading);
  }
  if (!box.dataset.page) return;

  const pager = box.insertBefore(make(box, "div", { className: "pager" }), table.parentNode);
  const search = make(pager, "input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const turn = (textContent, step) => make(pager, "button", {
    textContent, hidden: written.length <= size, onclick: () => { first += step; show(); },
  });
  const previous = turn("Previous", -size), next = turn("Next", size);
  const place = make(pager, "span", {});
  search.oninput = () => {
    words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    filter();
  };
  showPlace = () => {
    const last = Math.min(first + size, found.length);
    const total = found.length.toLocaleString("en");
    place.textContent = found.length ? `${first + 1} to ${last} of ${total}` : "No rows match";
    previous.disabled = first === 0;
    next.disabled = last === found.length;
  };
  addEventListener("beforeprint", () => show(found.length <= MOST_PRINTED ? found : undefined));
  addEventListener("afterprint", () => show());
  show();
}

// A click on a legend's key fades the classes that are not chosen.
function highlight(figure) {
  const keys = [...figure.querySelectorAll("[data-key]")];
  const isPressed = (key) => key.getAttribute("aria-pressed") === "true";
  for (const key of keys) {
    key.onclick = () => {
      key.setAttribute("aria-pressed", !isPressed(key));
      const chosen = new Set(keys.filter(isPressed).map((other) => other.dataset.key));
      for (const part of figure.querySelectorAll("[data-class]")) {
        part.classList.toggle("faded", chosen.size > 0 && !chosen.has(part.dataset.class));
      }
    };
  }
}

document.querySelectorAll("figure").forEach(highlight);
document.querySelectorAll(".table:not(td .table)").forEach(enliven);
