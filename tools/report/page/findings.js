// The words for what tools/report/findings.c finds, the gravest first. Those with a heading need attention.

const FINDINGS = {
  wrong: { label: "wrong", tone: "bad", heading: "Newly wrong" },
  crashing: { label: "crashing", tone: "bad", heading: "Newly crashing" },
  withdrawn: { label: "withdrawn", tone: "bad", heading: "Withdrawn answers" },
  slower: { label: "slower", tone: "bad", heading: "Slower" },
  no_winner: { label: "no winner", tone: "warn", heading: "Without a winner" },
  stale: {
    label: "stale",
    tone: "warn",
    heading: "Stale answers",
    advice: "still served, and due to be tuned again",
  },
  changed: { label: "new winner", tone: "info", heading: "Changed winners" },
  faster: { label: "faster", tone: "good" },
  improved: { label: "improved", tone: "good" },
  noisy: { label: "noisy", tone: "plain" },
  new: { label: "first tuned", tone: "plain" },
};

const KINDS = Object.keys(FINDINGS);

const CAUSES = {
  driver: "driver changed",
  source: "source changed",
  "driver and source": "driver and source changed",
  search: "a deeper search found it",
  unknown: "nothing known changed",
};

const findingOf = (row, kind) => row.findings.find((finding) => finding.kind === kind);

const needsAttention = (row) => row.findings.some(({ kind }) => FINDINGS[kind].heading);

const badge = (label, tone = "plain") => span(`badge ${tone}`, label);

const findingBadge = ({ kind }) => badge(FINDINGS[kind].label, FINDINGS[kind].tone);

// What a reader must know before trusting a row's times.
const caveatsOf = (row) => [
  ...["simulated", "replayed", "imported", "pinned"].filter((caveat) => row[caveat]),
  ...(row.verified === "none" ? ["unverified"] : []),
];

// "+12.0% · driver changed", for a finding or an event of the history.
function summarise({ change, cause, withdrawn }) {
  const parts = [change && formatChange(change), withdrawn && "answer withdrawn", CAUSES[cause]];
  return parts.filter(Boolean).join(" · ");
}
