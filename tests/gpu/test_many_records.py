"""CUPTI's buffers on the GPU hold 3.2 million records. Passing that number does no harm."""

import pytest

from harness import says

RECORDS = 4_000_000
STOPPED = "tracing stopped"
LEAK = "CUPTI leaks host memory"


def count(signals, mode):
    counts = signals.kernels() | signals.samples("cuda_graph_kernels_nanoseconds")
    counts |= signals.graphs() if mode == "graph" else {}
    return sum(count for name, count in counts.items() if name != "hold")


def is_accounted_for(signals, mode):
    dropped = signals.losses().get("dropped", 0)
    return says(STOPPED)(signals) or count(signals, mode) + dropped >= RECORDS


def replay(launch, program, holder, mode, held=RECORDS):
    nodes, eager = (1, 9) if mode == "graph" else (100, 0)
    replays = [records // (nodes + eager) for records in (RECORDS, held)]
    command = [program("many_records.cu"), holder, nodes, *replays, eager]
    run = launch(*command, options=[f"--cuda-graph-trace={mode}"])
    if holder != "none":  # Such a backlog takes CUPTI longer to hand over than an exit waits.
        run.await_output(str(RECORDS), seconds=120)
        run.signals_when(lambda signals: is_accounted_for(signals, mode), seconds=60)
    saved = run.finish(seconds=120)
    assert int(run.stdout) == RECORDS
    counted = count(saved, mode)
    print(f"\n{holder}, {mode}: {counted} counted, lost {saved.losses()}, {saved.messages()}")
    return saved, counted


@pytest.mark.parametrize("mode", ["graph", "node", "auto"])
def test_the_buffers_are_used_again(launch, program, mode):
    saved, counted = replay(launch, program, "none", mode)
    unexpected = [message for message in saved.complaints() if LEAK not in message]
    assert (counted, saved.losses(), unexpected) == (RECORDS, {}, [])


@pytest.mark.parametrize("holder", ["here", "elsewhere"])
@pytest.mark.parametrize("mode", ["graph", "node"])
def test_an_endless_kernel_loses_no_record_in_silence(launch, program, holder, mode):
    saved, counted = replay(launch, program, holder, mode)
    if (holder, mode) == ("here", "node"):  # CUPTI may drop, and count, all that has no room.
        assert is_accounted_for(saved, mode)
    else:
        assert says(STOPPED)(saved)
    assert counted < RECORDS


@pytest.mark.alone  # On a busy machine CUPTI catches up so slowly that we rightly stop tracing.
def test_counting_goes_on_after_records_were_dropped(launch, program):
    saved, counted = replay(launch, program, "here", "node", held=1_500_000)
    assert 0 < saved.losses()["dropped"] == RECORDS - counted < 500_000
