"use strict";
(() => {
  const table = document.getElementById("operators"), body = table.tBodies[0];
  const filters = document.getElementById("filters");
  const search = filters.querySelector("input"), choices = [...filters.querySelectorAll("select")];
  const headings = [...table.tHead.rows[0].cells], rows = [...body.rows];
  const texts = rows.map(row => [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase());
  const collator = new Intl.Collator("en", {numeric: true});

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    rows.forEach((row, n) => {
      row.hidden = !words.every(word => texts[n].includes(word))
        || choices.some(choice => choice.value && row.dataset[choice.name] !== choice.value);
    });
    filters.querySelector("output").value = `${rows.filter(row => !row.hidden).length} of ${rows.length} shown`;
  }

  // Empty cells come last either way, and ties keep their rank.
  function sort(heading) {
    const first = heading.classList.contains("n") ? -1 : 1;
    const sign = {ascending: -1, descending: 1}[heading.getAttribute("aria-sort")] ?? first;
    const keyed = rows.map(row => {
      const cell = row.cells[heading.cellIndex];
      return {row, numeric: "key" in cell.dataset, key: cell.dataset.key ?? cell.textContent.trim()};
    });
    keyed.sort((a, b) => !a.key - !b.key || sign * (a.numeric ? a.key - b.key : collator.compare(a.key, b.key)));
    body.replaceChildren(...keyed.map(each => each.row));
    headings.forEach(each => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    table.parentElement.scrollTop = 0;
  }

  for (const heading of headings) {
    const button = document.createElement("button");
    button.textContent = heading.textContent.trim();
    button.addEventListener("click", () => sort(heading));
    heading.replaceChildren(button);
  }
  filters.addEventListener("input", filter);
  addEventListener("pageshow", filter); // a browser may restore the filters on the way back
  filters.hidden = false;
  filter();
})();
