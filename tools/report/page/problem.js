// One problem's sheet. Its details are parsed and drawn only when it is opened.

const EVENT_LABELS = { tuned: "first tuned", replaced: "new winner", renewed: "tuned again" };

const PIPES = {
  mte2: "memory to L1 or UB",
  mte1: "L1 to L0",
  cube: "matrix unit",
  fixpipe: "L0C to memory",
  vector: "vector unit",
  mte3: "UB to memory",
};

const panel = (name, heading, note, ...content) =>
  html("section", { class: "panel", "data-panel": name }, html("h3", {}, heading, html("small", {}, note)), content);

// A place for a chart, which is drawn once the sheet's layout gives it a width.
function chartPlace(draw) {
  const place = html("div", { class: "place" });
  place.draw = () => place.replaceChildren(draw(Math.max(240, place.clientWidth)));
  return place;
}

const barRow = (label, bar, value, note) =>
  html("li", {}, html("span", { class: "code", title: label }, label), bar, span("value", value), span("note", note));

function headline(row, details) {
  const facts = [row.op, formatPairs(row.tensors), row.device].filter(Boolean).join(" · ");
  const finding = (found) =>
    html("li", {}, findingBadge(found), span("", [summarise(found), firstLine(found.message)].filter(Boolean).join(" · ")));
  const findings = row.findings.filter(({ kind }) => kind !== "new");
  const whenTuned = formatTime(row.time_ns) !== formatTime(row.time) && row.time_ns;
  return [
    html("h2", { id: "problem-title", class: "code" }, formatShape(row)),
    html("p", { class: "muted facts" }, facts, caveatsOf(row).map((caveat) => badge(caveat))),
    findings.length > 0 && html("ul", { class: "news" }, findings.map(finding)),
    html(
      "dl",
      { class: "figures card" },
      figure("Time", formatTime(row.time), whenTuned && `${formatTime(row.time_ns)} when tuned`),
      figure("Default", formatTime(row.default_time_ns)),
      figure("Gain", formatGain(row.gain)),
      figure("Configs tried", formatCount(row.trials), row.failed > 0 && `${formatCount(row.failed)} failed`),
    ),
    row.operation && panel("winner", "Winner", row.verified ? `verified: ${row.verified}` : "", html("pre", {}, formatCandidate(row))),
    details.message && row.operation ? html("p", { class: "muted" }, details.message) : null,
  ];
}

function historyPanel({ history, events }) {
  if (!history.length) return null;
  const item = (event) => {
    const word = event.verdict ?? event.event;
    const news = [event.time_ns && formatTime(event.time_ns), summarise(event)].filter(Boolean).join(" · ");
    const message = event.message?.includes("\n") ? html("pre", {}, event.message) : html("small", {}, event.message);
    return html(
      "li",
      {},
      span("muted", formatMoment(event.at)),
      span("", badge(EVENT_LABELS[word] ?? word, toneOf(word) || "plain")),
      html("div", {}, news, event.message ? message : html("small", { class: "code" }, formatCandidate(event))),
    );
  };
  return panel(
    "history",
    "History",
    "medians with 95% intervals",
    chartPlace((width) => historyChart(history, width)),
    html("ul", { class: "events" }, events.map(item)),
  );
}

function searchPanels(row, details) {
  if (!details.histogram) return null;
  const dashed = row.default_time_ns ? "; the default is dashed" : "";
  const imported = details.imported ? `, ${formatCount(details.imported)} of them imported` : "";
  return html(
    "div",
    { class: "pair" },
    panel("progress", "Best so far", `by trial${dashed}`, chartPlace((width) => progressChart(details, row.default_time_ns, width))),
    panel(
      "histogram",
      "Distribution of times",
      plural(details.trials - details.failed, "correct trial") + imported,
      chartPlace((width) => histogramChart(details.histogram, row.default_time_ns, width)),
    ),
  );
}

function parametersPanel({ params, studied }) {
  if (!params.length) return null;
  const item = ({ name, share, distinct, values }) => {
    const chip = ({ value, trials, best_ns }, i) =>
      html(
        "span",
        { class: i ? "chip" : "chip best", title: `${plural(trials, "trial")}; the best took ${formatTime(best_ns)}` },
        formatValue(value),
        i ? html("small", {}, formatGain(best_ns / values[0].best_ns)) : null,
      );
    const rest = distinct > values.length && span("muted", `and ${formatCount(distinct - values.length)} more`);
    return barRow(name, meter(share), share ? formatShare(share) : MISSING, [values.map(chip), rest]);
  };
  const explained = params.reduce((sum, { share }) => sum + share, 0);
  return panel(
    "params",
    "Which parameters mattered",
    `share of the variance of log time in ${studied}`,
    html("ul", { class: "bars" }, params.map(item)),
    html(
      "p",
      { class: "muted caption" },
      "Values run from the fastest, each with its best time over the best of all. ",
      `${formatShare(1 - explained)} is left to interactions, noise and effects too weak to tell.`,
    ),
  );
}

function operationsPanel({ operations }) {
  if (operations.length < 2) return null;
  const item = ({ operation, trials, best_ns }) =>
    barRow(operation, meter(operations[0].best_ns / best_ns), formatTime(best_ns), plural(trials, "correct trial"));
  return panel("operations", "Operations", "the speed of each one's best config", html("ul", { class: "bars" }, operations.map(item)));
}

function pipesPanel(row, { pipes }) {
  if (!pipes || !row.time_ns) return null;
  const busiest = Math.max(...Object.values(pipes));
  const item = ([pipe, ns]) => {
    const share = Math.min(1, ns / row.time_ns);
    const note = [PIPES[pipe], ns === busiest && badge("bottleneck", "info")];
    return barRow(pipe, meter(share, ns === busiest ? "" : "quiet"), formatShare(share), note);
  };
  const note = "simulated, for the winner, on the core where each pipe is busiest";
  return panel("pipes", "Pipe utilisation", note, html("ul", { class: "bars" }, Object.entries(pipes).map(item)));
}

function failuresPanel({ failures, failed }) {
  if (!failed) return null;
  const group = ({ status, count, headline: line, log, examples }) =>
    html(
      "details",
      {},
      html("summary", {}, badge(`${formatCount(count)} × ${status}`, status === "timeout" ? "warn" : "bad"), span("code", line)),
      log ? html("pre", { tabindex: 0 }, log) : null,
      html("ul", { class: "code muted" }, examples.map((example) => html("li", {}, formatCandidate(example)))),
      count > examples.length && html("p", { class: "muted caption" }, `and ${formatCount(count - examples.length)} more`),
    );
  const others = failed - failures.reduce((sum, { count }) => sum + count, 0);
  return panel(
    "failures",
    "Failures",
    "grouped by their first error",
    failures.map(group),
    others > 0 && html("p", { class: "muted caption" }, `${formatCount(others)} more failed in other ways; hone trials lists them.`),
  );
}

function drawCharts() {
  for (const place of byId("problem-body").querySelectorAll(".place")) place.draw();
}

function showProblem(row) {
  const details = JSON.parse(row.details);
  setChildren(
    byId("problem-body"),
    headline(row, details),
    historyPanel(details),
    searchPanels(row, details),
    parametersPanel(details),
    operationsPanel(details),
    pipesPanel(row, details),
    failuresPanel(details),
  );
  if (!byId("problem").open) {
    byId("problem").showModal();
    byId("close").focus();
  }
  byId("problem").scrollTop = 0;
  drawCharts();
}
