"""Which lines, phases and advice the report draws from chosen stacks."""

import pytest

from documents import MS, START, Document, S, finding_ids, frame
from stack_documents import FORWARD, LOAD, LOG, MODULE, TORCH, add_stacks

PACKAGES = TORCH.removesuffix("/torch")
PROCESS = {"process.pid": "7"}
LOADER = f"{TORCH}/utils/data/dataloader.py"
MODULE_CALL = ("_call_impl", f"{TORCH}/nn/modules/module.py", 1762)
STEP = [("wrapper", f"{TORCH}/optim/optimizer.py", 485), ("step", f"{TORCH}/optim/adam.py", 246)]
BACKWARD = ("backward", f"{TORCH}/_tensor.py", 647)


def idling(*idle, samples=500, document=None):
    """Ten seconds, of which the GPU works for two."""
    document = document or Document()
    document.process([frame("gemm", 100, 20 * MS)], gaps={80 * MS: 100})
    document.add("cuda_sampled_nanoseconds", "counter", PROCESS, total=10 * S)
    add_stacks(document, PROCESS, idle=idle)
    for entry in document.content["metrics"][-2]["stats"]["frames"]:
        entry["samples"] = samples
    return document


def with_workers(document, cpu_share, wait_share):
    for pid in ("8", "9"):
        seen = {"first_seen_ts": START // S, "last_seen_ts": START // S + 10}
        tags = {"process.pid": pid}
        document.content["resources"].append({"kind": "process", "tags": tags, **seen})
        for name, share in (("cpu", cpu_share), ("wait", wait_share)):
            threads = [frame("pt_data_worker/main", 1, int(share * 10 * S))]
            document.add(f"process_threads_{name}_nanoseconds", "profile", tags, frames=threads)
    return document


def phases(*launched):
    document = Document().process([frame("gemm", len(launched), MS)])
    work = [(stack, [frame("gemm", 1, ms * MS)]) for stack, ms in launched]
    rows = add_stacks(document, PROCESS, gpu=work).report()["phases"]
    return rows and {row["name"]: row["ns"] // MS for row in rows if row["ns"]}


@pytest.mark.parametrize(
    ("stack", "line", "call"),
    [
        (LOAD, 31, "__next__"),
        (FORWARD, 12, None),
        ([MODULE, MODULE_CALL, ("forward", f"{TORCH}/nn/modules/conv.py", 9)], 40, "forward"),
        ([MODULE, ("call", "/cache/ab/c" + "a2" * 25 + "b.py", 70)], 40, "call"),
        ([MODULE, ("train", f"{PACKAGES}/transformers/trainer.py", 5), *LOAD[2:]], 40, "__next__"),
        (
            [
                ("<module>", "<string>", 1),
                ("<module>", "/venv/bin/vllm", 8),
                ("main_loop", f"{PACKAGES}/ray/_private/worker.py", 2),
                ("run_busy_loop", f"{PACKAGES}/vllm/v1/engine/core.py", 3),
                MODULE_CALL,
                ("apply", f"{PACKAGES}/vllm/model_executor/layers/linear.py", 77),
                ("__call__", f"{TORCH}/_ops.py", 4),
            ],
            77,
            "__call__",
        ),
    ],
)
def test_a_row_is_the_users_innermost_line_with_the_call_below_it(stack, line, call):
    (row,) = idling((stack, 8 * S)).report()["idle_lines"]
    assert (row["line"], row["ns"], row["share"]) == (line, 8 * S, 0.8)
    assert [below["function"] for below in row["calls"]] == ([call] if call else [])


def test_the_first_screen_names_the_line():
    screen = idling((LOAD, 8 * S)).shown(env={"COLUMNS": "100"}).splitlines()[:12]
    assert "80.0% of the time: the GPU waits for the host in `x = next(it)`, train.py:31" in screen
    assert " 80.0%   8.00 s train.py:31  x = next(it)" in screen


def test_a_few_samples_blame_no_line():
    document = idling((LOAD, 8 * S), samples=9)
    assert "the GPU waits for the host in" not in document.shown()
    assert "data_loader" not in finding_ids(document.report())


def test_source_text_cannot_steer_a_terminal():
    shown = idling(([("f\x1b[2J", "/job/\x1b]0;a.py", 3, "\x1b[31mx")], 8 * S)).shown()
    assert "\x1b" not in shown
    assert "[31mx" in shown


@pytest.mark.parametrize(
    ("below", "workers", "advice"),
    [
        ([], (0.95, 0.01), "more workers (num_workers) if CPUs are free"),
        ([], (0.4, 0.55), "more of them will not help"),
        ([], (0.1, 0.01), "faster storage"),
        ([], None, "more workers (num_workers), or"),
        ([("_shutdown_workers", LOADER, 1)], None, "persistent_workers=True"),
        (
            [("fetch", f"{TORCH}/utils/data/_utils/fetch.py", 52), ("load", "/job/data.py", 5)],
            None,
            "Set num_workers above 0",
        ),
    ],
)
def test_a_starved_loader_gets_advice_that_fits(below, workers, advice):
    document = idling((LOAD[:3] + below, 8 * S))
    (finding,) = (with_workers(document, *workers) if workers else document).report()["findings"]
    assert (finding["id"], finding["gain_share"]) == ("data_loader", 0.8)
    assert "`x = next(it)`, train.py:31" in finding["evidence"]
    assert not workers or f"on a CPU for {workers[0]:.1%}" in finding["evidence"]
    assert advice in finding["next_step"]


def test_busy_workers_are_not_blamed_for_idle_time_elsewhere():
    document = with_workers(idling((LOG, 7900 * MS), (LOAD, 100 * MS)), 0.95, 0)
    (finding,) = document.report()["findings"]
    assert finding["id"] == "idle_gaps"
    assert "`print(loss.item())`, train.py:35" in finding["evidence"]
    assert "worker" not in finding["evidence"] + finding["next_step"]


def test_a_loader_that_explains_a_part_leaves_the_other_finding():
    result = idling((LOG, 6 * S), (LOAD, 2 * S)).report()
    assert finding_ids(result) == ["idle_gaps", "data_loader"]


def test_phases_follow_the_stacks():
    compiled = ("forward", f"{TORCH}/_functorch/aot_autograd.py", 1)
    assert phases(
        (FORWARD, 1),
        ([MODULE, *STEP, ("closure", "/job/train.py", 3), MODULE_CALL], 2),
        ([MODULE, BACKWARD], 10),
        ([MODULE, BACKWARD, MODULE_CALL], 20),
        ([("(backward)", "", 0)], 40),
        ([MODULE, *STEP], 100),
        ([MODULE, *STEP, compiled], 200),
        ([MODULE, ("clip_grad_norm_", f"{TORCH}/nn/utils/clip_grad.py", 220)], 400),
        (LOG, 1000),
    ) == {"forward": 3, "backward": 70, "optimizer": 700, "other": 1000}


def test_there_are_no_phases_without_a_backward_pass_or_behind_closed_graphs():
    replay = [MODULE, ("replay", f"{TORCH}/cuda/graphs.py", 88)]
    assert phases((FORWARD, 5)) is None
    assert phases((FORWARD, 5), ([MODULE, BACKWARD], 10), (replay, 100)) is None


def test_in_steps_the_lines_get_no_more_than_the_steps_idle_time():
    document = Document().process([frame("gemm", 100, 60 * MS, step_samples=100, step_value=6 * S)])
    document.add(
        "cuda_steps_nanoseconds", "profile", PROCESS, frames=[frame("gemm", 100, 100 * MS)]
    )
    totals = {"steps_tallied": 100, "step_busy_nanoseconds": 6 * S}
    for name, total in (totals | {"step_sampled_nanoseconds": 5 * S}).items():
        document.add(f"cuda_{name}", "counter", PROCESS, total=total)
    add_stacks(document, PROCESS, idle=[(LOAD, 9 * S), (LOG, 9 * S)])
    for entry, ns in zip(
        document.content["metrics"][-2]["stats"]["frames"], (3 * S, S), strict=True
    ):
        entry |= {"step_samples": 100, "step_value": ns}
    rows = document.report()["idle_lines"]
    assert [(row["line"], row["ns_per_step"]) for row in rows] == [(31, 30 * MS), (35, 10 * MS)]
