import re
from pathlib import Path


def run_example(page):
    text, names = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    return names


def test_the_multiblock_example_finds_the_real_risk_factors():
    names = run_example("multiblock.md")
    assert {"Salt", "Sugar"} <= set(names["kept"])
    assert names["result"].important_blocks.tolist() == [True, False]


def test_the_envelope_example_finds_one_dimension():
    names = run_example("envelope.md")
    assert (names["model"].dimension, names["result"].kind) == (1, "bootstrap")
