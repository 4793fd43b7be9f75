// Charts in SVG. Each is drawn at the width that it will have, so that its text keeps its size.

const MARGIN = { left: 62, right: 14, top: 10, bottom: 24 };

// Up to about `most` round values between the ends.
function linearTicks(low, high, most, leastStep = 0) {
  const rough = Math.max((high - low) / most, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(i * step);
  return ticks;
}

function logTicks(low, high, most) {
  if (high / low < 6) return linearTicks(low, high, most);
  const within = (multiples) => {
    const ticks = [];
    for (let power = 10 ** Math.floor(Math.log10(low)); power <= high; power *= 10)
      ticks.push(...multiples.map((multiple) => multiple * power));
    return ticks.filter((tick) => tick >= low && tick <= high);
  };
  const ticks = [[1, 2, 5], [1, 3]].map(within).find((found) => found.length <= most + 1) ?? within([1]);
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / (most + 1)) === 0);
}

// An axis is {low, high, log, ticks(most), label(tick)}.
const timeAxis = (low, high) => ({
  low,
  high,
  log: true,
  ticks: (most) => logTicks(low, high, most),
  label: (ns) => formatTime(ns),
});

const countAxis = (low, high) => ({
  low,
  high,
  ticks: (most) => linearTicks(low, high, most, 1),
  label: formatCount,
});

// At least ±5% around the times, so that noise does not look like an event.
function timeAxisAround(times) {
  const [low, high] = [Math.min(...times), Math.max(...times)];
  const room = Math.max(1.05, (high / low) ** 0.06);
  return timeAxis(low / room, high * room);
}

function scale({ low, high, log }, from, to) {
  const warp = log ? Math.log : (value) => value;
  return (value) => from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low));
}

// `draw(x, y)` gives the marks, in coordinates from those two scales.
function chart({ name, description, width, height = 190, across, up, draw }) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const [x, y] = [scale(across, MARGIN.left, right), scale(up, bottom, MARGIN.top)];
  const anchor = (at) => (at > right - 24 ? "end" : "middle");
  return svg(
    "svg",
    { class: `chart ${name}`, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    up.ticks(4).map((tick) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: MARGIN.left - 8, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick)),
    ]),
    across.ticks(Math.max(2, Math.floor((right - MARGIN.left) / 85))).map((tick) => [
      svg("line", { class: "axis", x1: x(tick), x2: x(tick), y1: bottom, y2: bottom + 4 }),
      svg("text", { x: x(tick), y: height - 6, "text-anchor": anchor(x(tick)) }, across.label(tick)),
    ]),
    svg("line", { class: "axis", x1: MARGIN.left, x2: right, y1: bottom, y2: bottom }),
    draw(x, y),
  );
}

const tooltip = (text) => svg("title", {}, text);

const toneOf = (word) => FINDINGS[word === "replaced" ? "changed" : word]?.tone ?? "";

// Points are evenly spaced: a night's check and its re-tuning are moments apart, and nights are a day.
function historyChart(history, width) {
  const points = history.map(([at, word, ns, low, high], i) => ({ i, at, word, ns, low: low ?? ns, high: high ?? ns }));
  const timed = points.filter(({ ns }) => ns > 0);
  if (!timed.length) return empty("No time has been recorded.");
  const formatAt = formatDay(points[0].at) === formatDay(points.at(-1).at) ? formatClock : formatDay;
  const up = timeAxisAround(timed.flatMap(({ low, high }) => [low, high]));
  const across = {
    low: -0.5,
    high: points.length - 0.5,
    ticks: (most) => linearTicks(0, points.length - 1, most, 1),
    label: (i) => formatAt(points[i].at),
  };
  const mark = (x, y, { i, at, word, ns, low, high }) =>
    svg(
      "g",
      { class: `point ${toneOf(word)}` },
      tooltip(`${formatMoment(at)}: ${word}${ns ? `, ${formatTime(ns)} (${formatTime(low)} to ${formatTime(high)})` : ""}`),
      ns
        ? [
            svg("line", { class: "interval", x1: x(i), x2: x(i), y1: y(low), y2: y(high) }),
            svg("circle", { cx: x(i), cy: y(ns), r: toneOf(word) ? 4.5 : 3 }),
          ]
        : svg("path", { class: "cross", d: `M${x(i) - 4} ${MARGIN.top}l8 8m0 -8l-8 8` }),
    );
  const draw = (x, y) => [
    svg("polyline", { class: "line faint", points: timed.map(({ i, ns }) => `${x(i)},${y(ns)}`).join(" ") }),
    points.map((point) => mark(x, y, point)),
  ];
  const description = `${plural(timed.length, "time")}, from ${formatTime(timed[0].ns)} to ${formatTime(timed.at(-1).ns)}`;
  return chart({ name: "history", description, width, across, up, draw });
}

function progressChart({ curve, dots, trials }, defaultNs, width) {
  const times = [...curve, ...dots].map(([, ns]) => ns);
  const up = timeAxisAround(defaultNs ? [...times, defaultNs] : times);
  const [lastTrial, best] = curve.at(-1);
  const draw = (x, y) => {
    const steps = curve.map(([trial, ns], i) => (i ? `H${x(trial)}V${y(ns)}` : `M${x(trial)} ${y(ns)}`));
    return [
      defaultNs ? svg("line", { class: "default", x1: x(0), x2: x(trials), y1: y(defaultNs), y2: y(defaultNs) }) : null,
      dots.map(([trial, ns]) =>
        svg("circle", { class: "dot", cx: x(trial), cy: y(ns), r: 2.5 }, tooltip(`Trial ${trial}: ${formatTime(ns)}`)),
      ),
      svg("path", { class: "line", d: `${steps.join("")}H${x(trials)}` }),
    ];
  };
  const description = `The best time, ${formatTime(best)}, came at trial ${lastTrial} of ${trials}`;
  return chart({ name: "progress", description, width, across: countAxis(0, trials), up, draw });
}

function histogramChart({ low, high, counts }, defaultNs, width) {
  const edge = (bin) => low * (high / low) ** (bin / counts.length);
  const tallest = Math.max(...counts);
  const bar = (x, y, count, bin) =>
    svg(
      "rect",
      { x: x(edge(bin)) + 0.5, width: x(edge(bin + 1)) - x(edge(bin)) - 1, y: y(count), height: y(0) - y(count), rx: 1 },
      tooltip(`${plural(count, "trial")} from ${formatTime(edge(bin))} to ${formatTime(edge(bin + 1))}`),
    );
  const draw = (x, y) => [
    counts.map((count, bin) => (count ? bar(x, y, count, bin) : null)),
    defaultNs >= low && defaultNs <= high
      ? svg("line", { class: "default", x1: x(defaultNs), x2: x(defaultNs), y1: y(0), y2: y(tallest) })
      : null,
  ];
  const description = `Times lie between ${formatTime(low)} and ${formatTime(high)}`;
  return chart({ name: "histogram", description, width, across: timeAxis(low, high), up: countAxis(0, tallest), draw });
}

function sparkline(times) {
  if (times.length < 2) return null;
  const [x, y] = [scale({ low: 0, high: times.length - 1 }, 2, 62), scale(timeAxisAround(times), 21, 1)];
  const points = times.map((ns, i) => `${x(i)},${y(ns)}`).join(" ");
  return svg("svg", { class: "spark", viewBox: "0 0 64 22", "aria-hidden": "true" }, svg("polyline", { points }));
}
