"use strict";

// Laying out thousands of rows on each keystroke is slow, so they are shown in batches.
const BATCH = 200;
const byId = (id) => document.getElementById(id);
const table = document.querySelector("table");
const collator = new Intl.Collator(undefined, { numeric: true });
const rows = Array.from(table.tBodies, (element) => {
  const [student, , , reason] = element.rows[0].cells;
  const { score, marks, failed, groups } = element.dataset;
  return {
    element,
    student: student.firstChild.textContent,
    score: score === "" ? -Number.MAX_VALUE : Number(score),
    marks,
    reason: reason.textContent,
    failed: BigInt(failed),
    groups: groups.split(" "),
    text: [...student.children, reason].map((part) => part.textContent).join(" ").toLowerCase(),
  };
});
let isChosen = () => true;

function show(limit = BATCH) {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const matches = rows.filter(
    (row) =>
      row.marks.includes(byId("mark").value) &&
      isChosen(row) &&
      words.every((word) => row.text.includes(word)),
  );
  for (const element of [...table.tBodies]) element.remove();
  table.append(...matches.slice(0, limit).map((row) => row.element));
  byId("count").textContent = `${matches.length.toLocaleString()} of ${rows.length.toLocaleString()}`;
  byId("more").hidden = matches.length <= limit;
  byId("more").textContent = `Show the other ${(matches.length - limit).toLocaleString()}`;
}

function sort(button) {
  const heading = button.parentElement;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = button.dataset.sort;
  const compare = key === "score" ? (a, b) => a - b : collator.compare;
  rows.sort((a, b) => sign * compare(a[key], b[key]));
  show();
}

function drawReport(number) {
  const report = Object.assign(document.createElement("pre"), { tabIndex: 0 });
  for (const line of JSON.parse(byId(`report-${number}`).textContent)) {
    for (const [className, textContent] of line) {
      report.append(Object.assign(document.createElement("span"), { className, textContent }));
    }
    report.append("\n");
  }
  return report;
}

function fold(button) {
  const student = button.closest("tbody");
  const detail = student.rows[1];
  if (!detail.querySelector("pre")) detail.cells[0].append(drawReport(student.dataset.report));
  detail.hidden = !detail.hidden;
  button.setAttribute("aria-expanded", String(!detail.hidden));
}

function choose(label, test) {
  isChosen = test;
  byId("chosen").hidden = !label;
  byId("chosen").textContent = `${label} ×`;
  // A filter left over from before would hide some of the students who were asked for.
  if (label) byId("search").value = byId("mark").value = "";
  show();
  byId("students").scrollIntoView();
  byId(label ? "chosen" : "search").focus();
}

function chooseCase({ textContent, dataset }) {
  choose(`Fails: ${textContent}`, (row) => (row.failed >> BigInt(dataset.case)) & 1n);
}

function chooseGroup({ nextElementSibling: title, dataset }) {
  choose(title.textContent, (row) => row.groups.includes(dataset.group));
}

function showAll() {
  show(Infinity);
  table.tBodies[BATCH].querySelector("button").focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-sort]")) sort(target);
  else if (target.matches(".fold")) fold(target);
  else if (target.matches("[data-case]")) chooseCase(target);
  else if (target.matches("[data-group]")) chooseGroup(target);
  else if (target.id === "chosen") choose("", () => true);
  else if (target.id === "more") showAll();
});
byId("search").addEventListener("input", () => show());
byId("mark").addEventListener("change", () => show());
show();
table.classList.add("ready");
