// The table of shapes. Only its first rows are built, so that the page opens as fast with any number.

const ROWS_AT_A_TIME = 200;

const collator = new Intl.Collator("en", { numeric: true });

const gravity = (row) => Math.min(KINDS.length, ...row.findings.map(({ kind }) => KINDS.indexOf(kind)));

const twoLines = (first, second) => [first, html("small", { title: second }, second)];

// `key` sorts, and is undefined for a missing figure, which goes last in either direction.
const COLUMNS = [
  {
    name: "shape",
    heading: "Problem",
    key: (row) => `${row.op} ${formatShape(row)}`,
    cell: (row) =>
      twoLines(
        html("a", { href: `#${row.id}`, class: "code" }, formatShape(row)),
        [row.op, formatTensors(row.tensors)].filter(Boolean).join(" · "),
      ),
  },
  {
    name: "device",
    heading: "Device",
    key: (row) => row.device,
    cell: (row) => html("span", { title: row.device }, row.device),
  },
  {
    name: "winner",
    heading: "Winner",
    key: (row) => formatCandidate(row) || undefined,
    cell: (row) => (row.operation ? twoLines(row.operation, formatPairs(row.config)) : MISSING),
  },
  {
    name: "time",
    heading: "Time",
    key: (row) => row.time,
    cell: (row) => twoLines(formatTime(row.time), caveatsOf(row).join(", ")),
  },
  {
    name: "gain",
    heading: "Gain",
    hint: "The default config's time over the winner's, measured side by side",
    descending: true,
    key: (row) => row.gain,
    cell: (row, table) => [formatGain(row.gain), row.gain ? meter(Math.log(row.gain) / Math.log(table.greatestGain)) : null],
  },
  {
    name: "change",
    heading: "Change",
    hint: "The last check against the winner's history, with the device's drift taken out",
    descending: true,
    key: (row) => row.change ?? undefined,
    cell: (row) => [sparkline(row.trend), span("", formatChange(row.change))],
  },
  {
    name: "findings",
    heading: "Findings",
    key: gravity,
    cell: (row) => row.findings.map(findingBadge),
  },
];

const COMPARISONS = {
  "=": (a, b) => a === b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
};

function searchText(row) {
  const labels = row.findings.map(({ kind }) => FINDINGS[kind].label);
  const words = [row.op, formatShape(row), formatPairs(row.tensors), row.device, formatCandidate(row)];
  return [...words, ...caveatsOf(row), ...labels].join(" ").toLowerCase();
}

// A word compares a size, a parameter or the gain with a number, or else it is text to find.
function testFor(word) {
  const [, name, sign, number] = word.match(/^(\w+)([<>]=?|=)(-?\d+(?:\.\d+)?)$/) ?? [];
  if (!name) return (row) => (row.text ??= searchText(row)).includes(word.toLowerCase());
  return (row) => {
    const value = row.shape[name] ?? row.attributes[name] ?? row.config?.[name] ?? { gain: row.gain }[name];
    return COMPARISONS[sign](Number(value), Number(number));
  };
}

function compareKeys(a, b, direction) {
  if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
  return direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
}

function sortRows(rows, column, descending) {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  return keyed.sort((a, b) => compareKeys(a.key, b.key, descending ? -1 : 1)).map(({ row }) => row);
}

class ShapeTable {
  constructor(rows) {
    this.rows = sortRows(rows, COLUMNS[0], false);
    this.greatestGain = rows.reduce((most, row) => Math.max(most, row.gain ?? 0), 2);
    this.addHeadings();
    this.addFilters();
    byId("more").addEventListener("click", () => this.extend()?.querySelector("a").focus());
    this.sortBy(COLUMNS.at(-1));
  }

  addHeadings() {
    const heading = (column) =>
      html(
        "th",
        { scope: "col", class: column.name },
        html("button", { type: "button", title: column.hint, onclick: () => this.sortBy(column) }, column.heading),
      );
    setChildren(byId("table").tHead.rows[0], COLUMNS.map(heading));
  }

  addFilters() {
    const option = (value, label) => html("option", { value }, label);
    const devices = [...new Set(this.rows.map((row) => row.device))].sort(collator.compare);
    const kinds = KINDS.filter((kind) => this.rows.some((row) => findingOf(row, kind)));
    setChildren(byId("device"), option("", "All devices"), devices.map((device) => option(device, device)));
    setChildren(byId("kind"), option("", "All problems"), kinds.map((kind) => option(kind, FINDINGS[kind].label)));
    byId("device").hidden = devices.length < 2;
    byId("kind").hidden = kinds.length === 0;
    for (const id of ["filter", "device", "kind"]) byId(id).addEventListener("input", () => this.refresh());
  }

  sortBy(column) {
    this.descending = column === this.column ? !this.descending : Boolean(column.descending);
    this.column = column;
    this.sorted = sortRows(this.rows, column, this.descending);
    [...byId("table").tHead.rows[0].cells].forEach((cell, i) => {
      cell.ariaSort = COLUMNS[i] !== column ? null : this.descending ? "descending" : "ascending";
    });
    this.refresh();
  }

  showOnly(kind) {
    byId("filter").value = byId("device").value = "";
    byId("kind").value = kind;
    this.refresh();
    byId("shapes").scrollIntoView();
    byId("kind").focus({ preventScroll: true });
  }

  refresh() {
    const [device, kind] = [byId("device").value, byId("kind").value];
    const tests = byId("filter").value.split(/\s+/).filter(Boolean).map(testFor);
    if (device) tests.push((row) => row.device === device);
    if (kind) tests.push((row) => findingOf(row, kind));
    this.shown = this.sorted.filter((row) => tests.every((test) => test(row)));
    const [count, total] = [this.shown.length, this.rows.length];
    byId("shown").textContent = count === total ? formatCount(total) : `${formatCount(count)} of ${formatCount(total)}`;
    byId("nothing").hidden = count > 0;
    byId("nothing").textContent = total ? "No shape matches." : "There are no results here yet.";
    byId("table").tBodies[0].replaceChildren();
    this.extend();
  }

  // Gives the first of the rows that it adds.
  extend() {
    const body = byId("table").tBodies[0];
    const added = this.shown.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME).map((row) => this.build(row));
    body.append(...added);
    const left = this.shown.length - body.rows.length;
    byId("more").hidden = left === 0;
    byId("more").textContent = `Show ${formatCount(Math.min(left, ROWS_AT_A_TIME))} more of ${formatCount(left)}`;
    return added[0];
  }

  build(row) {
    const open = (event) => {
      if (!event.target.closest("a") && getSelection().isCollapsed) location.hash = row.id;
    };
    return html("tr", { onclick: open }, COLUMNS.map((column) => html("td", { class: column.name }, column.cell(row, this))));
  }

  // The row that is `step` places from `row` as the table now stands, or undefined.
  neighbour(row, step) {
    const at = this.shown.indexOf(row);
    return at < 0 ? undefined : this.shown[at + step];
  }
}
