// Reads the data that tools/report/report.c wrote, and ties the page to its fragment and the keyboard.

function readRow(line, details) {
  const row = JSON.parse(line);
  row.details = details;
  row.time = row.latest_ns ?? row.time_ns;
  row.gain = row.default_time_ns && row.time_ns ? row.default_time_ns / row.time_ns : undefined;
  row.findings.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  return row;
}

function readData() {
  const lines = byId("data").textContent.trim().split("\n");
  const overview = JSON.parse(lines.pop());
  const rows = Array.from({ length: lines.length / 2 }, (_, i) => readRow(lines[2 * i], lines[2 * i + 1]));
  return { overview, rows };
}

// The fragment names the open problem, so that it can be linked to and Back closes it.
function followFragment(rows, table) {
  const dialog = byId("problem");
  const current = () => rows.find((row) => `#${row.id}` === location.hash);
  const update = () => {
    const row = current();
    if (!row) return dialog.close();
    showProblem(row);
    byId("previous").ariaDisabled = !table.neighbour(row, -1);
    byId("next").ariaDisabled = !table.neighbour(row, 1);
  };
  const move = (step) => {
    const row = table.neighbour(current(), step);
    if (row) location.replace(`#${row.id}`);
  };
  byId("previous").addEventListener("click", () => move(-1));
  byId("next").addEventListener("click", () => move(1));
  byId("close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.open || history.replaceState(null, "", location.href.split("#")[0]));
  addEventListener("hashchange", update);
  addEventListener("resize", () => dialog.open && drawCharts());
  update();
}

function bindKeys() {
  addEventListener("keydown", (event) => {
    const targets = byId("problem").open ? { j: "next", k: "previous" } : { "/": "filter" };
    const target = byId(targets[event.key]);
    if (!target || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
    event.preventDefault();
    target.focus();
    target.click();
  });
}

function main() {
  const { overview, rows } = readData();
  const table = new ShapeTable(rows);
  showSubject(overview);
  showAttention(overview, table.rows, (kind) => table.showOnly(kind));
  showFigures(overview, rows);
  followFragment(rows, table);
  bindKeys();
}

main();
