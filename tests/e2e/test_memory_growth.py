"""What the report makes of the course of a process's GPU memory."""

import json
import math
import random

import pytest

from browser import CHROMIUM, Browser
from documents import START, Document, S, finding_ids, frame, graphsignal, report
from stack_documents import FORWARD, LOAD, describe_stack

MIB = 1 << 20
GIB = 1 << 30


def track(document, level, warm=3, pid=7, free=lambda held: 40 * GIB - held, **more):
    """`level` gives the MiB at any moment. All after the first seconds are taken at FORWARD."""
    seconds = (document.content["payload_ns"] - START) // S
    length = -(-seconds // 128)
    spans = []
    for start in range(0, seconds, length):
        moments = [max(start - 1 + tenth / 10, 0) for tenth in range(10 * length + 11)]
        levels = [round(level(moment) * MIB) for moment in moments]
        change = levels[-1] - (spans[-1]["bytes"] if spans else 0)
        spans.append(
            {
                "from_ns": START + start * S,
                "until_ns": START + (start + length) * S,
                "bytes": levels[-1],
                "low_bytes": min(levels),
                "high_bytes": max(levels),
                "change_bytes": change,
                "gpu_free_bytes": free(levels[-1]),
                "stacks": {describe_stack(document, FORWARD if start >= 3 else LOAD): change},
            }
        )
    entry = {"tags": {"process.pid": str(pid), "device.uuid": "GPU-0"}, "has_stacks": True}
    entry |= {"warm_ns": START + warm * S} if warm else {}
    document.content.setdefault("memory", []).append({**entry, "spans": spans, **more})
    return document.process([frame("add", 10, 1000)], pid=pid)


def leak(second):
    return 2000 + 20 * max(second - 3, 0)


def largest_so_far(seed):
    """An allocator that keeps room for the longest batch that it has met."""
    draw = random.Random(seed)
    needs = [draw.lognormvariate(7, 0.5) for _ in range(6100)]
    return lambda second: max(needs[: int(second * 10) + 1])


HARMLESS = {
    "level": lambda second: 9000,
    "settles quickly": lambda second: 9000 - 5000 * math.exp(-second / 5),
    "settles slowly": lambda second: 2000 + 500 * math.log(1 + second),
    "a first evaluation": lambda second: 2000 + 3000 * min(max(second - 20, 0), 2),
    "a cache that is reserved once": lambda second: 2000 + 30_000 * (second > 8),
    "one step up": lambda second: 2000 + 8000 * (second > 17),
    "two steps up": lambda second: 2000 + 4000 * (second > 12) + 4000 * (second > 24),
    "saw-tooth": lambda second: 2000 + 400 * (second % 7),
    "long teeth": lambda second: 2000 + 100 * (second % 16),
    "teeth in step with the readings": lambda second: 2000 + 4000 * (second % 0.99),
    "rose and stopped": lambda second: 2000 + 100 * min(second, 24),
    "a few segments": lambda second: 2000 + 20 * (second // 250),
    **{f"longest batch {seed}": largest_so_far(seed) for seed in range(3)},
}


@pytest.mark.parametrize("shape", HARMLESS)
def test_what_is_no_leak(shape):
    for seconds in (30, 45, 120, 600):
        shown = track(Document(seconds), HARMLESS[shape]).report()
        assert "memory_growth" not in finding_ids(shown), seconds


@pytest.mark.parametrize(
    ("seconds", "level", "rate"),
    [
        (22, leak, 20),
        (120, lambda second: 2000 + 20 * (second // 4), 5),
        (120, lambda second: leak(second) + 300 * (second % 3), 20),
        (120, lambda second: 2000 + 20 * max(second - 80, 0), 20),
        (120, lambda second: leak(second) + 8000 * (second > 30), 20),
        (3840, lambda second: 2000 + second / 8, 1 / 8),
    ],
    ids=["plain", "in segments", "under a saw", "begins late", "after a step up", "slow"],
)
def test_the_rate_of_a_leak(seconds, level, rate):
    shown = track(Document(seconds), level).report()
    assert finding_ids(shown) == ["memory_growth"]
    growth = shown["memory"][0]["growth"]
    assert growth["bytes_per_second"] == pytest.approx(rate * MIB, rel=0.1)
    left = (40 * GIB / MIB - level(seconds)) / rate
    assert growth["ns_until_full"] == pytest.approx(left * S, rel=0.1)


def test_the_finding_and_the_lines():
    document = track(Document(25), leak)
    shown = document.report()
    assert shown["findings"][0]["evidence"] == (
        "The GPU memory of pid 7 grew by 20.0 MiB a second: by 400 MiB in 20.0 s, to 2.38 GiB. "
        "Of that, 400 MiB was taken in `return x @ self.w`, model.py:12. At that rate, the "
        "37.6 GiB that are free on the GPU will be gone in 32 min."
    )
    assert [
        (row["file"], row["line"], row["function"], row["bytes"], row["bytes_after_warmup"])
        for row in shown["memory_lines"]
    ] == [
        ("/job/train.py", 31, "main", 2000 * MIB, 0),
        ("/job/model.py", 12, "forward", 440 * MIB, 440 * MIB),
    ]
    assert [row["line"] for row in document.report("--top", 1)["memory_lines"]] == [12]
    assert "   440 MiB      +440 MiB model.py:12  return x @ self.w\n" in document.shown()
    assert "a caching allocator hides single tensors" in document.shown()


def test_the_first_screen_and_the_brief_form_have_the_growth(tmp_path):
    document = track(Document(25), leak)
    first_screen = " ".join(" ".join(document.shown().splitlines()[:12]).split())
    assert (
        "grew by 20.0 MiB a second. The line that took most is `return x @ self.w`, model.py:12"
    ) in first_screen
    brief = json.loads(graphsignal("report", "--brief", document.save(tmp_path / "run")).stdout)
    assert (brief["verdict"]["id"], brief["peak_memory_bytes"]) == ("memory_growth", 2440 * MIB)
    assert [(row["line"], row["bytes_after_warmup"]) for row in brief["memory_lines"]] == [
        (31, 0),
        (12, 440 * MIB),
    ]


def test_without_nvml_the_time_left_is_unknown():
    shown = track(Document(25), leak, free=lambda held: None).report()
    assert shown["memory"][0]["growth"]["ns_until_full"] is None
    assert "The time left is unknown" in shown["findings"][0]["evidence"]


def test_processes_on_one_gpu_fill_it_together():
    document = Document(25)
    for pid in (7, 8):
        track(document, leak, pid=pid, free=lambda held: 4000 * MIB)
    shown = document.report()
    assert [use["growth"]["ns_until_full"] for use in shown["memory"]] == [100 * S] * 2
    assert shown["findings"][0]["evidence"].endswith("in 1 more of the run's processes or GPUs.")


@pytest.mark.parametrize(
    ("seconds", "facts", "found"),
    [
        (600, {"warm": None, "of_engine": True}, []),
        (50, {"of_engine": True}, []),
        (120, {"of_engine": True}, ["memory_growth"]),
        (100, {"warm": None}, []),
        (600, {"warm": None}, ["memory_growth"]),
    ],
)
def test_what_may_be_loading_is_given_time(seconds, facts, found):
    assert finding_ids(track(Document(seconds), leak, **facts).report()) == found


def test_what_a_process_frees_as_it_ends_is_left_out():
    shown = track(Document(30), lambda second: leak(second) * (second < 28), ended=True).report()
    assert finding_ids(shown) == ["memory_growth"]
    assert shown["memory"][0]["bytes"] == leak(27) * MIB


@pytest.mark.parametrize(("grows_at", "shown"), [(9.5, None), (2, 1500 * MIB)])
def test_nvmls_figure_is_left_out_while_it_is_behind(grows_at, shown):
    document = track(Document(10), lambda second: 1000 + 1000 * (second > grows_at))
    for span in document.content["memory"][0]["spans"]:
        span["nvml_bytes"] = 1500 * MIB
    assert document.report()["memory"][0]["nvml_bytes"] == shown


def test_a_joined_run_has_the_memory_of_all_nodes(tmp_path):
    files = []
    for host, level in (("a", lambda second: 2000), ("b", leak)):
        document = track(Document(25), level)
        document.content["context"] = {"host.name": host}
        files.append(document.save(tmp_path / host))
    shown = report(*files)
    assert [use["pid"] for use in shown["memory"]] == ["7@b", "7@a"]
    assert [row["bytes"] for row in shown["memory_lines"]] == [4000 * MIB, 440 * MIB]
    assert shown["findings"][0]["evidence"].startswith("On b: The GPU memory of pid 7 grew")


def out_of_memory(level, refused_mib, at=30, **more):
    refusal = {"at_ns": START + at * S, "bytes": refused_mib * MIB, "held_bytes": level(at) * MIB}
    document = track(Document(100), level, ended=True, refusal=refusal, **more)
    document.content["run"] = {"finished": True, "exit_status": 1}
    message = "torch.OutOfMemoryError: CUDA out of memory."
    error = {"message": message, "log_ns": START + 100 * S, "tags": {"stream": "stderr"}}
    document.content["errors"].append(error)
    finding = document.report()["findings"][0]
    assert finding["id"] == "gpu_oom"
    return finding["evidence"]


def test_how_the_memory_ran_out():
    assert "It came by growth: after warm-up, that had risen by 1.86 GiB in 95.0 s. Of that" in (
        out_of_memory(leak, 20, at=100)
    )
    assert "It came at once. It had held 3.81 GiB 2.00 s earlier" in (
        out_of_memory(leak, 50_000, at=100)
    )
    assert "at once" in out_of_memory(lambda second: 2000 + 30_000 * (second > 99), 20, at=100)
    assert "It came" not in out_of_memory(lambda second: 2000, 20, at=100)
    assert "It came by growth" in out_of_memory(
        lambda second: 400 + 360 * max(second - 95, 0), 20, at=100, warm=96
    )
    assert "by loading or by a leak" in out_of_memory(leak, 20, at=100, warm=None)


def test_a_refusal_that_the_program_survived_is_not_the_cause():
    assert "was not seen to refuse" in out_of_memory(lambda second: 2000, 50_000, at=30)


def test_a_run_with_too_many_spans_is_refused(tmp_path):
    document = track(Document(128), leak)
    document.content["memory"][0]["spans"] *= 2
    done = graphsignal("report", document.save(tmp_path / "run.json"), status=2)
    assert '"spans" has too many entries' in done.stderr


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_shows_each_process_and_the_lines(tmp_path):
    run = track(Document(25), leak).save(tmp_path / "run.json")
    file = tmp_path / "run.html"
    file.write_text(graphsignal("report", "--html", run).stdout)
    with Browser() as page:
        page.open(file.as_uri())
        assert page.texts("#memory figcaption") == ["Process 72.38 GiB, peak 2.38 GiB"]
        assert page.texts("#memory-lines td.number") == ["1.95 GiB", "0 B", "440 MiB", "440 MiB"]
        assert page.told("Runtime.exceptionThrown") == []
