// The top of the page: what it is about, what needs attention, and the totals.

const LISTED_AT_FIRST = 4;

const PHASES = { check: "checked", stale: "re-tuned", new: "new", miss: "missed", deepen: "searched deeper" };

function describeSubject({ night, job }) {
  if (night) {
    const took = night.ended && formatSeconds((new Date(night.ended) - new Date(night.started)) / 1000);
    const time = took && `took ${took} of a window of ${formatSeconds(night.window)}`;
    return [`Night ${night.night}: ${night.name}`, formatMoment(night.started), time];
  }
  if (job) return [`Job ${job.job}: ${job.op}`, formatMoment(job.started), job.device, job.state, formatSeconds(job.seconds)];
  return ["All results", "Each problem's answer, and the news since its last check"];
}

function showSubject(overview) {
  const [title, ...facts] = describeSubject(overview);
  document.title = `${title} · hone`;
  byId("title").textContent = title;
  byId("subtitle").textContent = facts.filter(Boolean).join(" · ");
  byId("footer").textContent = `Written by hone ${overview.version} on ${formatMoment(1000 * overview.written)}`;
}

const attentionItem = (subject, where, news, message) =>
  html(
    "li",
    {},
    html("div", {}, subject, html("small", {}, where)),
    html("div", {}, news || message, news && message ? html("small", { title: message }, message) : null),
  );

function findingItem(row, kind) {
  const finding = findingOf(row, kind);
  const link = html("a", { href: `#${row.id}`, class: "code" }, formatShape(row));
  const where = [row.op, formatTensors(row.tensors), row.device + (row.simulated ? " (simulated)" : "")];
  return attentionItem(link, where.filter(Boolean).join(" · "), summarise(finding), firstLine(finding.message));
}

function mishapItem({ what, name, device, state, message }) {
  const subject = `${what[0].toUpperCase()}${what.slice(1)} ${name}`;
  const states = { running: "has not concluded", queued: "has not begun", interrupted: "was interrupted" };
  const news = states[state] ?? (message ? null : state);
  return attentionItem(html("b", {}, subject), device ?? "", news, state === "cancelled" ? `cancelled; ${message}` : message);
}

const attentionGroup = (kind, { heading, tone, advice }, count, items, more) =>
  html(
    "section",
    { class: `group ${tone}`, "data-kind": kind },
    html("h3", {}, badge(formatCount(count), tone), heading, advice ? html("small", {}, advice) : null),
    html("div", {}, html("ul", {}, items), more),
  );

function findingGroup(kind, rows, showOnly) {
  const size = (row) => Math.abs(Math.log(findingOf(row, kind).change ?? 1));
  const found = rows.filter((row) => findingOf(row, kind)).sort((a, b) => size(b) - size(a));
  if (!found.length) return null;
  const items = found.slice(0, LISTED_AT_FIRST).map((row) => findingItem(row, kind));
  const more = html("button", { type: "button", class: "link", onclick: () => showOnly(kind) }, `Show all ${formatCount(found.length)} in the table`);
  return attentionGroup(kind, FINDINGS[kind], found.length, items, found.length > items.length && more);
}

function showAttention({ mishaps }, rows, showOnly) {
  const count = rows.filter(needsAttention).length + mishaps.length;
  const groups = KINDS.filter((kind) => FINDINGS[kind].heading).map((kind) => findingGroup(kind, rows, showOnly));
  if (mishaps.length) {
    const notDone = { heading: "Work not done", tone: "bad" };
    groups.splice(KINDS.indexOf("no_winner"), 0, attentionGroup("mishap", notDone, mishaps.length, mishaps.map(mishapItem)));
  }
  const tone = groups.find(Boolean)?.classList[1] ?? "good";
  const verdict = count ? `${plural(count, "thing")} need${count === 1 ? "s" : ""} attention` : "Nothing needs attention";
  byId("attention").className = `card ${tone}`;
  setChildren(byId("attention"), html("h2", { id: "verdict" }, verdict), groups);
}

function describeWork({ night }) {
  const phases = Object.entries(night?.phases ?? {}).filter(([name]) => name in PHASES);
  const done = phases.filter(([, { problems }]) => problems > 0);
  const left = phases.filter(([name]) => name !== "deepen").reduce((sum, [, phase]) => sum + (phase.left ?? 0), 0);
  if (!phases.length) return null;
  const parts = done.map(([name, { problems }]) => `${formatCount(problems)} ${PHASES[name]}`);
  const trials = phases.reduce((sum, [, phase]) => sum + (phase.trials ?? 0), 0);
  if (left) parts.push(`${formatCount(left)} left for the next night`);
  return figure("This night", plural(trials, "trial"), parts.join(", "));
}

// Simulated and measured gains are not averaged together.
function describeGains(label, rows) {
  const gains = rows.map((row) => row.gain).filter((gain) => gain > 0);
  if (!gains.length) return null;
  const mean = Math.exp(gains.reduce((sum, gain) => sum + Math.log(gain), 0) / gains.length);
  const best = gains.reduce((most, gain) => Math.max(most, gain));
  return figure(label, formatGain(mean), `geometric mean; at most ${formatGain(best)}`);
}

function showFigures(overview, rows) {
  const total = (member) => rows.reduce((sum, row) => sum + row[member], 0);
  const distinct = (member) => new Set(rows.map((row) => row[member])).size;
  byId("figures").hidden = !rows.length;
  setChildren(
    byId("figures"),
    figure("Problems", formatCount(rows.length), `${plural(distinct("op"), "subkind")} on ${plural(distinct("device"), "device")}`),
    describeGains("Gain over the default", rows.filter((row) => !row.simulated)),
    describeGains("Simulated gain", rows.filter((row) => row.simulated)),
    figure("Configs tried", formatCount(total("trials")), `${formatCount(total("failed"))} failed`),
    describeWork(overview),
  );
}
