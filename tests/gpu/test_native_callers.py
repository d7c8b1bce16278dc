"""A raw CUDA program's stacks lead through the real driver, CUPTI and runtime to its functions."""

import pytest

from documents import report
from stack_totals import charges, under


@pytest.mark.alone
@pytest.mark.parametrize(("option", "error"), [("--stacks", 0.02), ("--light", 0.08)])
def test_work_and_waits_go_to_their_functions(launch, program, option, error):
    started = launch(program("callers.cu"), options=[option])
    found = charges(started.finish())
    result = report(started.output)
    shares = {row["function"]: row["share"] for row in result["lines"]}
    print(f"\n{option}: {shares}")
    assert (shares["seldom"], shares["often"]) == pytest.approx((0.25, 0.75), abs=error)
    assert under(found, "main", "count") == pytest.approx(30000, rel=error)
    assert result["wait_lines"][0]["function"] == "finish"
