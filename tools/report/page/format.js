// Numbers, dates and problems as people read them. A figure that is missing shows as a dash.

const MISSING = "–";

const formatCount = (count) => count.toLocaleString("en");

const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatTime(ns, digits = 3) {
  if (!(ns > 0)) return MISSING;
  const rounded = Number(ns.toPrecision(digits));
  const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([least]) => rounded >= least) ?? [1, "ns"];
  const value = rounded / scale;
  return `${scale === 1 || value >= 1000 ? Math.round(value) : value.toPrecision(digits)} ${unit}`;
}

function formatSeconds(seconds) {
  if (seconds < 1) return "under 1 s";
  const minutes = Math.round(seconds / 60);
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const formatGain = (gain) => (gain > 0 ? `${gain.toFixed(gain < 10 ? 2 : 1)}×` : MISSING);

// A ratio of times: 1.1 is "+10.0%".
function formatChange(ratio) {
  if (!(ratio > 0)) return MISSING;
  const percent = Math.abs(100 * (ratio - 1)).toFixed(1);
  return `${percent === "0.0" ? "" : ratio > 1 ? "+" : "−"}${percent}%`;
}

const formatShare = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

// In the reader's time zone.
const formatDay = (date) => new Date(date).toLocaleDateString("en-GB", { day: "numeric", month: "short" });
const formatClock = (date) => new Date(date).toLocaleTimeString("en-GB", { timeStyle: "short" });
const formatMoment = (date) => new Date(date).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

const formatValue = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const pairsOf = (object) => Object.entries(object ?? {}).map(([name, value]) => `${name}=${formatValue(value)}`);

const formatPairs = (object) => pairsOf(object).join(" ");

const formatCandidate = ({ operation, config }) => (operation ? [operation, ...pairsOf(config)].join(" ") : "");

const formatShape = (row) => [...pairsOf(row.shape), ...pairsOf(row.attributes)].join(" ") || row.op;

// One dtype and layout for all is said once.
function formatTensors(tensors) {
  const kinds = new Set(Object.values(tensors ?? {}).map(formatValue));
  return kinds.size === 1 ? [...kinds][0] : formatPairs(tensors);
}

const firstLine = (text) => (text ?? "").trim().split("\n")[0];
