const text = new Intl.Collator("en", { numeric: true });

function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const numeric = head.classList.contains("number");
  const now = head.getAttribute("aria-sort");
  const descending = now ? now === "ascending" : numeric;
  const sign = descending ? -1 : 1;
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[head.cellIndex]);
    if (!numeric) return sign * text.compare(a.textContent, b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // Gaps stay last.
  };
  body.append(...[...body.rows].sort(compare));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const head of document.querySelectorAll(".sortable th")) {
  const button = document.createElement("button");
  button.append(...head.childNodes);
  head.append(button);
  head.addEventListener("click", () => sortBy(head));
}
