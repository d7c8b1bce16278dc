from pathlib import Path

import pytest


@pytest.mark.alone
def test_we_cost_less_than_half_of_the_synchronization_kind(tmp_path):
    pytest.importorskip("torch")
    import paired
    import setups

    # The driver ignores a missing library, which would make CUPTI seem free.
    assert Path(setups.INJECT_FLOOR[1]).exists(), "`make` builds it"
    chosen = [setups.BARE, setups.CONTROL, setups.SYNC_KIND, setups.GRAPH]
    with paired.Workers(chosen, setups.torch_worker(["eager"]), tmp_path) as workers:
        turns = workers.take_turns(chosen, "eager", steps=5, seconds=20)
    added = {setup: paired.added_time(turns[setup], turns[setups.BARE]) for setup in chosen[1:]}
    print(f"\n{len(turns[setups.BARE])} turns")
    for setup, estimate in added.items():
        print(f"{setup.name}: {estimate}")
    assert added[setups.GRAPH].value < added[setups.SYNC_KIND].value / 2
