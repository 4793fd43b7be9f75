"""Stores with no shape, and with more than the table builds at once."""

SHAPES = 210


def test_an_empty_store_says_so(tab, home):
    tab.open(home.report("empty.html"))
    assert tab.texts("#verdict, #nothing") == ["Nothing needs attention", "There are no results here yet."]


def test_every_shape_can_be_reached(tab, home):
    home.write_shapes((m + 1, 16, 16) for m in range(SHAPES))
    home.ask("tune", "gemm", "--shapes", "shapes.csv", "--device", "sim:910b2", "--trials", "1")
    tab.open(home.report("many.html"))
    assert len(tab.texts("tbody tr")) < SHAPES
    tab.click("#more")
    assert len(tab.texts("tbody tr")) == SHAPES
    tab.press("/", *f"m={SHAPES}")
    assert tab.texts("td.shape a") == [f"m={SHAPES} n=16 k=16"]
