"""Names, configs and logs that look like markup, from a real job of the command back end."""

import pytest

NAME = "</script><b>name</b>"
VALUE = "<!--<script>\u2028'\"&amp;<i>"
LOG = "error: </script><script>document.title = 'ran'</script> <img src=x> \u2028 <!-- "


@pytest.fixture(scope="module")
def page(home):
    (home.path / "log").write_bytes(LOG.encode() + b"\xff\xc0 end\n")
    build = ["sh", "-c", 'test "$HONE_PARAM_BREAK" = 0 || ! cat log']
    operation = {
        "kind": "marked",
        "name": NAME,
        "files": ["log"],
        "shape": ["n"],
        "params": {"BREAK": [0, 1, 2], "TEXT": [VALUE]},
        "command": {"build": build, "run": ["echo", "hone-time: 5 us"]},
    }
    home.write("marked.json", operation)
    job = home.ask("tune", "marked.json", "n=1", "--strategy", "exhaustive")["job"]
    return home.report("job.html", "--job", str(job))


def test_they_stay_text(tab, page):
    page.read_bytes().decode("utf-8", errors="strict")
    tab.open(page)
    assert tab.texts("td.winner") == [f"{NAME}BREAK=0 TEXT={VALUE}"]
    tab.click("td.winner")
    tab.wait_for("document.querySelector('dialog[open]')")
    assert tab.texts("[data-panel=failures] .badge") == ["2 × compile"]
    tab.click("summary")
    [log] = tab.texts("details[open] pre")
    assert LOG in log and " end" in log
    assert tab.texts("b, img") == [] and len(tab.texts("script")) == 2
    assert tab.evaluate("document.title").startswith("Job 1: marked")


def test_the_policy_stops_a_script_that_is_not_ours(browser, page):
    edited = page.with_name("edited.html")
    edited.write_text(page.read_text().replace("</body>", "<script>window.ran = true</script></body>"))
    browser.open(edited)
    assert browser.evaluate("window.ran") is None
    assert "Content Security Policy" in str(browser.complaints)
