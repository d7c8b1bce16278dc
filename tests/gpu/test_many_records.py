"""CUPTI's buffers on the GPU hold 3.2 million records. Passing that number does no harm."""

import pytest

from harness import says

RECORDS = 4_000_000
STOPPED = "tracing stopped"
LEAK = "CUPTI leaks host memory"


def replay(launch, program, holder, mode, held=RECORDS):
    nodes, eager = (1, 9) if mode == "graph" else (100, 0)
    replays = [records // (nodes + eager) for records in (RECORDS, held)]
    command = [program("many_records.cu"), holder, nodes, *replays, eager]
    run = launch(*command, options=[f"--cuda-graph-trace={mode}"])
    saved = run.finish(seconds=120)
    assert int(run.stdout) == RECORDS
    counts = saved.kernels() | saved.samples("cuda_graph_kernels_nanoseconds")
    counts |= saved.graphs() if mode == "graph" else {}
    counted = sum(count for name, count in counts.items() if name != "hold")
    print(f"\n{holder}, {mode}: {counted} counted, lost {saved.losses()}, {saved.messages()}")
    return saved, counted


@pytest.mark.parametrize("mode", ["graph", "node", "auto"])
def test_the_buffers_are_used_again(launch, program, mode):
    saved, counted = replay(launch, program, "none", mode)
    unexpected = [message for message in saved.messages() if LEAK not in message]
    assert (counted, saved.losses(), unexpected) == (RECORDS, {}, [])


@pytest.mark.parametrize("holder", ["here", "elsewhere"])
@pytest.mark.parametrize("mode", ["graph", "node"])
def test_an_endless_kernel_loses_no_record_in_silence(launch, program, holder, mode):
    saved, counted = replay(launch, program, holder, mode)
    # What was dropped is learnt from a flush, which may outlast the wait at exit.
    is_late = (holder, mode) == ("here", "node") and "unflushed" in saved.losses()
    assert says(STOPPED)(saved) or is_late
    assert counted < RECORDS


def test_counting_goes_on_after_records_were_dropped(launch, program):
    saved, counted = replay(launch, program, "here", "node", held=1_500_000)
    assert 0 < saved.losses()["dropped"] <= RECORDS - counted < 500_000
    assert saved.losses()["dropped"] == RECORDS - counted or "unflushed" in saved.losses()
