"use strict";
const all = selector => [...document.querySelectorAll(selector)];
const numbersIn = text => text.trim().split(" ").map(Number);
const rows = all("#hosts tbody tr");
const texts = rows.map(row => `${row.textContent} ${row.dataset.findings}`.toLowerCase());
const ofHosts = all("[data-hosts]").map(element => [element, numbersIn(element.dataset.hosts)]);
const search = document.getElementById("search");
const verdicts = new Set();
let only = null;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, number) => {
    row.hidden = !(
      (!verdicts.size || verdicts.has(row.dataset.verdict)) &&
      (!only || only.has(number)) &&
      words.every(word => texts[number].includes(word))
    );
  });
  for (const [element, numbers] of ofHosts) element.hidden = numbers.every(number => rows[number].hidden);
  for (const button of all("nav [data-verdict]")) button.ariaPressed = verdicts.has(button.dataset.verdict);
  const shown = rows.filter(row => !row.hidden).length;
  const filtered = shown < rows.length;
  document.getElementById("shown").textContent = filtered ? `${shown} of ${rows.length} hosts` : "";
  document.getElementById("clear").hidden = !filtered;
}

function copy(button) {
  // The clipboard's own interface is closed to a page that is served over plain HTTP.
  getSelection().selectAllChildren(button.parentElement.querySelector(".copied"));
  if (document.execCommand("copy")) button.textContent = "Copied";
}

search.addEventListener("input", filter);
document.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.matches(".copy")) return copy(button);
  if (button.dataset.verdict) {
    if (!verdicts.delete(button.dataset.verdict)) verdicts.add(button.dataset.verdict);
  } else {
    only = button.dataset.only ? new Set(numbersIn(button.dataset.only)) : null;
    verdicts.clear();
    search.value = "";
  }
  filter();
});

const DAY = 1440;
for (const time of all("time")) {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(time.dateTime)) / 60000));
  const [amount, unit] = minutes >= 2 * DAY ? [minutes / DAY, "days"] : minutes >= 120 ? [minutes / 60, "h"] : [minutes, "min"];
  time.title = time.dateTime;
  time.textContent = `${Math.floor(amount)} ${unit} ago`;
  time.classList.toggle("old", minutes >= 7 * DAY);
}
