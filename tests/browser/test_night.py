"""The page of a real night on the simulator, in which one winner slowed, one turned wrong and one suite failed."""

import pytest

SIZES = [16, 32, 48, 96, 128]
SLOWED, BROKEN = 96, 48
SPACE = {"l1_m": [16, 32, 64], "l1_n": [32, 64], "l1_k": [64], "l0_k": [64], "swizzle_offset": [1], "swizzle_dir": [0]}
SUITE = {
    "operations": "gemm",
    "devices": "sim:lab",
    "shapes": [{"m": m, "n": 64, "k": 64} for m in SIZES],
    "params": SPACE,
}
# The least WCAG contrast between any text and the nearest opaque background behind it.
LEAST_CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => (c => c.startsWith("rgb(") ? c : behind(e.parentElement))(getComputedStyle(e).backgroundColor);
  return Math.min(...[...document.querySelectorAll("body :not(script, option)")]
    .filter((e) => [...e.childNodes].some((node) => node.nodeType == Node.TEXT_NODE && node.data.trim()))
    .map((e) => light(getComputedStyle(e).color) / light(behind(e))).map((ratio) => Math.max(ratio, 1 / ratio)));
})()"""


def label(m):
    return f"m={m} n=64 k=64"


def best(home, m):
    return home.ask("best", "gemm", *label(m).split(), "--device", "sim:lab")


@pytest.fixture(scope="module")
def page(home):
    home.write("chips/lab.json", {"like": "910b2"})
    home.write("plan.json", {"window": "1m", "suites": [SUITE]})
    for _ in range(2):
        home.ask("nightly", "run", "plan.json")
    faults = [
        {"shape": {"m": SLOWED}, "slowdown": 1.25},
        {"shape": {"m": BROKEN}, "config": best(home, BROKEN)["config"], "result": "wrong"},
    ]
    home.write("chips/lab.json", {"like": "910b2", "conditions": {"faults": faults}})
    lost = {"name": "lost", "operations": "gemm", "devices": "sim:lab", "shapes": "absent.csv"}
    home.write("plan.json", {"window": "1m", "suites": [SUITE, lost], "report": "night.html"})
    home.ask("nightly", "run", "plan.json", status=1)
    return home.path / "night.html"


def shapes(tab):
    return tab.texts("tbody td.shape a")


def await_problem(tab, m):
    tab.wait_for(f"document.querySelector('dialog[open] h2')?.textContent == '{label(m)}'")


def test_what_needs_attention_comes_first(tab, page):
    tab.open(page)
    assert tab.texts("h1") == ["Night 3: plan"]
    assert tab.texts("h2")[0] == "3 things need attention"
    [wrong], [slower], [mishap] = (tab.texts(f"[data-kind={kind}] li") for kind in ("wrong", "slower", "mishap"))
    assert label(BROKEN) in wrong and "answer withdrawn" in wrong
    assert label(SLOWED) in slower and "+25.0%" in slower and "nothing known changed" in slower
    assert "Suite lost" in mishap and "absent.csv" in mishap
    assert shapes(tab)[:2] == [label(BROKEN), label(SLOWED)]
    assert all("simulated" in time for time in tab.texts("td.time"))


def test_a_quiet_night_says_so(tab, home, page):
    tab.open(home.report("quiet.html", "--night", "2"))
    assert tab.texts("#attention") == ["Nothing needs attention"]
    assert len(shapes(tab)) == len(SIZES)


def test_columns_sort_by_number_in_both_directions(tab, home, page):
    tab.open(page)
    tab.click("th.shape button")
    assert shapes(tab) == [label(m) for m in SIZES]
    tab.press("Enter")
    assert shapes(tab) == [label(m) for m in reversed(SIZES)]
    assert tab.texts("th[aria-sort=descending]") == ["Problem"]
    tab.click("th.gain button")
    gains = sorted(answer["default_time_ns"] / answer["time_ns"] for answer in (best(home, m) for m in SIZES))
    assert len(set(gains)) > 1
    assert tab.texts("td.gain") == [f"{gain:.2f}×" for gain in reversed(gains)]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [("m=16", [16]), ("m>32 m<=96", [48, 96]), ("SLOWER gemm", [SLOWED]), ("l1_k=64 gain>0", SIZES), ("conv", [])],
)
def test_the_filter_takes_words_and_comparisons(tab, page, text, sizes):
    tab.open(page)
    tab.press("/", *text)
    assert set(shapes(tab)) == {label(m) for m in sizes}
    assert tab.evaluate("document.getElementById('nothing').hidden") == bool(sizes)


def test_a_problem_is_drawn_when_opened(tab, page):
    tab.open(page)
    assert tab.texts(".chart") == []
    tab.click("[data-kind=slower] a")
    await_problem(tab, SLOWED)
    heights = tab.evaluate("[...document.querySelectorAll('.history circle')].map(c => c.cy.baseVal.value)")
    assert len(heights) >= 3 and heights[-1] < heights[0] - 50
    assert len(tab.texts(".history .point.bad .interval")) == 1
    assert tab.evaluate("document.querySelector('.progress .line').getTotalLength()") > 100
    dots = len(tab.texts(".progress .dot"))
    assert dots >= 6 and sum(int(tip.split()[0]) for tip in tab.texts(".histogram rect title")) == dots
    assert "l1_m" in tab.texts("[data-panel=params] .code")
    assert "cube" in tab.texts("[data-panel=pipes] .code")
    assert tab.texts("[data-panel=pipes] .badge") == ["bottleneck"]


def test_the_keyboard_walks_problems_and_a_link_reopens_one(tab, page):
    tab.open(page)
    tab.click("th.shape button")
    tab.evaluate("document.querySelector('th.findings button').focus()")
    tab.press("Tab", "Enter")
    await_problem(tab, SIZES[0])
    tab.press("j")
    await_problem(tab, SIZES[1])
    fragment = tab.evaluate("location.hash")
    tab.press("Escape")
    tab.wait_for("!location.hash && !document.querySelector('dialog[open]')")
    assert tab.evaluate("document.activeElement.textContent") == label(SIZES[0])
    assert tab.complaints == []
    tab.open(page, fragment)
    await_problem(tab, SIZES[1])


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 360), ("dark", 800)])
def test_it_is_readable_in_either_scheme_at_any_width(tab, page, scheme, width):
    tab.open(page, width=width, scheme=scheme)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    red = tab.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")
    tab.click("[data-kind=wrong] a")
    await_problem(tab, BROKEN)
    assert tab.evaluate("(d => d.scrollWidth <= d.clientWidth)(document.querySelector('dialog'))")
    assert tab.evaluate(LEAST_CONTRAST) >= 4.5
