"""Findings and next steps that must fit what a run already does."""

import pytest

from documents import MS, START, US, Document, S, finding_ids, frame, report, sampled, whole

GPU_USER = {"process.pid": "7"}
TRAIN = "python train.py"


def process(document, pid, command, since=0, root=7, **threads):
    """It lives from `since` seconds into the document to its end. Threads map to CPU time."""
    tags = {"process.pid": str(pid)}
    document.content["resources"].append(
        {
            "kind": "process",
            "tags": tags | {"process.root_pid": str(root)},
            "attributes": {"process.command_line": command, "process.title": command},
            "first_seen_ts": START // S + since,
            "last_seen_ts": document.content["payload_ns"] // S,
        }
    )
    frames = [{"name": f"{name}/main", "value": ns, "samples": 9} for name, ns in threads.items()]
    return document.add("process_threads_cpu_nanoseconds", "profile", tags, frames=frames)


def serving(document, running=1):
    document.add("vllm:generation_tokens_total", "counter", {}, total=1000)
    document.add("vllm:num_requests_running", "gauge", {}, value=running)
    return document


def only_finding(document, ignored="hidden_in_graphs"):
    (finding,) = [f for f in document.report()["findings"] if f["id"] != ignored]
    return finding


def eager(waits, kind="stream", light=False):
    """100,000 launches of 15 µs in 5 s, with a read of one number before each wait."""
    make = sampled if light else frame
    reads = [whole("device_to_host", make("pinned", waits, US, bytes=4 * waits))]
    work, waited = [make("k", 100_000, 15 * US)], [frame(kind, waits, 8 * US)]
    if light:
        return Document(5).light(work, copies=reads, waits=waited)
    document = Document(5).process(work, copies=reads, gaps={35 * US: 100_000})
    return document.add("cuda_sync_nanoseconds", "profile", GPU_USER, frames=waited)


@pytest.mark.sanitized
@pytest.mark.parametrize("light", [False, True])
def test_a_storm_of_reads_is_not_told_to_capture_a_graph(build, light):
    (finding,) = eager(17_000, light=light).report(build=build)["findings"]
    assert finding["id"] == "host_syncs"
    assert "read from the GPU 17000 times, 4 B on average" in finding["evidence"]
    assert ".item()" in finding["next_step"] and "graph" not in finding["next_step"]


@pytest.mark.parametrize(("waits", "kind"), [(100, "stream"), (2000, "stream"), (17_000, "event")])
def test_other_waits_leave_a_run_launch_bound(waits, kind):
    finding = only_finding(eager(waits, kind))
    assert finding["id"] == "launch_bound" and "Capture the step" in finding["next_step"]
    assert "--light" in finding["evidence"]


@pytest.mark.parametrize(
    ("kind", "size", "advised"),
    [
        ("host_to_host", 8, False),
        ("host_to_host", 64 << 20, False),
        ("device_to_host", 8, False),
        ("device_to_host", 64 << 20, True),
    ],
)
def test_pinning_is_advised_only_for_large_copies_of_the_gpu(kind, size, advised):
    copies = [whole(kind, frame("pageable", 2000, MS, bytes=2000 * size))]
    document = Document().process([frame("k", 2000, 3 * MS)], copies=copies, gaps={MS: 2000})
    assert finding_ids(document.report()) == ["pageable_copies"] * advised


def decoding(cpu_ns, since=-60, gaps=None):
    """1,000 replays of 1 ms in 3 s, with 20 small launches after each."""
    gaps = gaps or {50 * US: 20_000, 900 * US: 1000}
    work = [frame("fill", 20_000, 5 * US)], [frame("abc", 1000, MS)]
    return process(Document(3).process(*work, gaps=gaps), 7, "serve", since, core=cpu_ns)


@pytest.mark.sanitized
def test_a_busy_thread_between_replays_is_named(build):
    findings = serving(decoding(2900 * MS)).report(build=build)["findings"]
    assert [finding["id"] for finding in findings] == ["host_bound", "hidden_in_graphs"]
    assert "Thread core/main of pid 7 ran for 2.90 s of 3.00 s" in findings[0]["evidence"]
    assert "more requests at once" in findings[0]["next_step"]


def test_so_it_is_in_light_mode():
    document = Document(3).light(graphs=[sampled("abc", 1000, MS)])
    assert only_finding(process(document, 7, "decode", -60, main=3 * S))["id"] == "host_bound"


def test_a_thread_that_spins_or_polls_is_not_the_limit():
    waits = [frame("event", 1000, 2 * MS)]
    spinning = decoding(3 * S).add("cuda_sync_nanoseconds", "profile", GPU_USER, frames=waits)
    polling = decoding(3 * S, gaps={2 * US: 20_000, 180 * MS: 10})
    assert "host_bound" not in finding_ids(spinning.report()) + finding_ids(polling.report())


@pytest.mark.parametrize("engine", [False, True])
def test_a_run_in_graphs_is_not_told_to_use_them(engine):
    document = decoding(S)
    findings = (serving(document) if engine else document).report()["findings"]
    assert findings[0]["id"] == "launch_bound" and "graphs already" in findings[0]["next_step"]


def test_an_eager_engine_is_told_to_use_its_own_graphs():
    assert "engine's CUDA graphs" in only_finding(serving(eager(100)))["next_step"]


def loading(steps, since):
    """Steps of 330 ms, of which 270 pass before the batch comes."""
    work, gaps = [frame("k", 1000 * steps, 20 * US)], {40 * US: 1000 * steps, 270 * MS: steps}
    return process(Document(steps // 3 + 1).process(work, gaps=gaps), 7, TRAIN, since)


@pytest.mark.parametrize(("steps", "since"), [(60, 0), (12, 0), (12, -60)])
def test_gaps_that_recur_are_not_taken_for_start_up(steps, since):
    finding = only_finding(loading(steps, since))
    assert finding["id"] == "idle_gaps" and "start-up" not in finding["evidence"]
    assert f"in {steps} gaps" in finding["evidence"]


@pytest.mark.parametrize(("since", "expected"), [(0, ["launch_bound"]), (-60, [])])
def test_a_window_has_no_start_up(since, expected):
    gaps = {20 * US: 20_000, S: 4}
    document = Document(5).process([frame("k", 20_000, 20 * US)], gaps=gaps)
    assert finding_ids(process(document, 7, TRAIN, since).report()) == expected


def test_a_gap_from_before_a_window_is_left_out():
    gaps = {MS: 1000, 100 * S: 1}
    document = process(Document(3).process([frame("k", 1000, MS)], gaps=gaps), 7, TRAIN, -200)
    assert "in 1000 gaps that average 1.0" in only_finding(document)["evidence"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("command", "thread", "seconds", "named"),
    [
        (TRAIN, "python", 20, True),
        ("python -c spawn_main()", "pt_data_worker", 20, True),
        (TRAIN, "pt_data_worker", 2, False),
        ("python monitor.py", "python", 20, False),
    ],
)
def test_a_loader_is_named_if_its_workers_run_flat_out(build, command, thread, seconds, named):
    document = loading(60, 0)
    for pid in (8, 9):
        process(document, pid, command, **{thread: seconds * S})
    (finding,) = document.report(build=build)["findings"]
    assert ("num_workers" in finding["next_step"]) == named
    assert ("worker processes (2)" in finding["evidence"]) == named


def test_idleness_may_be_compiling_or_a_lack_of_requests():
    compiling = process(loading(60, 0), 8, "/usr/local/cuda/bin/ptxas -O3 a.ptx")
    assert "includes compiling" in only_finding(compiling)["next_step"]
    assert "under load" in only_finding(serving(loading(60, 0)))["next_step"]


def stopped(running=0, before_end=S, output="read", error=None, engine=True):
    """A server that exits with 0, and whose process 8 ended abruptly."""
    document = Document(300).process([frame("k", 100, MS)], pid=8)
    process(serving(document, running) if engine else document, 8, "VLLM::EngineCore")
    document.add("graphsignal_unflushed_processes", "counter", {}, total=1)
    when = START + 300 * S - before_end
    notice = "the first CUDA process to end abruptly, by a signal or _exit, was 8"
    ours = {"logger": "graphsignal", "scope.name": "watcher", "process.pid": "8"}
    errors = [{"level": "warning", "message": notice, "log_ns": when, "tags": ours}]
    if error:
        theirs = {"scope.name": "workload", "stream": "stdout"}
        errors.append({"level": "error", "message": error, "log_ns": when, "tags": theirs})
    document.content |= {
        "run": {"finished": True, "exit_status": 0, "signal": None},
        "output": {"stdout": output, "stderr": output},
        "errors": errors,
    }
    return document


@pytest.mark.sanitized
def test_an_engines_orderly_stop_is_no_loss(build):
    result = stopped().report(build=build)
    assert (result["findings"], result["errors"]) == ([], [])
    assert "abruptly" not in stopped().shown(build=build)


@pytest.mark.parametrize(("asked", "expected"), [(298, []), (300, ["lost_records"])])
def test_unread_output_is_no_matter_if_the_stop_was_asked_for(asked, expected):
    document = stopped(output="unreadable")
    document.content["resources"][0]["attributes"]["process.stop_asked_ns"] = str(START + asked * S)
    assert finding_ids(document.report()) == expected


def test_a_run_notes_when_it_was_told_to_stop(launch):
    run = launch("sh", "-c", "trap 'exit 0' TERM; echo ready; while :; do sleep 0.02; done")
    run.await_output("ready")
    run.process.terminate()
    run.process.wait(60)
    saved = run.finish()
    (asked,) = filter(
        None, (r["attributes"].get("process.stop_asked_ns") for r in saved["resources"])
    )
    assert saved["start_ns"] < int(asked) < saved["payload_ns"]


def test_an_orderly_stop_hides_no_other_losses():
    document = stopped().add("graphsignal_lost_records", "counter", {"reason": "dropped"}, total=5)
    assert only_finding(document)["evidence"] == "By reason: dropped 5. Totals may be too low."


@pytest.mark.parametrize(
    "more", [{"running": 3}, {"before_end": 100 * S}, {"output": "off"}, {"engine": False}], ids=str
)
def test_any_other_abrupt_end_is_told(more):
    assert only_finding(stopped(**more))["id"] == "lost_records"
    assert "abruptly" in stopped(**more).shown()


ENGINE_GONE = "vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an issue."


def test_a_killed_engine_is_named():
    failed, lost = stopped(error=ENGINE_GONE).report()["findings"]
    assert (failed["id"], lost["id"]) == ("failed", "lost_records")
    assert "CUDA process 8 (VLLM::EngineCore) ended by a signal" in failed["evidence"]
    assert "dmesg" in failed["next_step"]


@pytest.mark.parametrize(
    ("error", "asked", "has_failed"),
    [
        (ENGINE_GONE, 298, False),
        (ENGINE_GONE, 300, True),
        (ENGINE_GONE, 200, True),
        ("Subprocess scheduler_0 (pid=8) crashed with exit code -15. Triggering", 298, False),
        ("Subprocess scheduler_0 (pid=8) crashed with exit code -11. Triggering", 298, True),
        ("EngineCore encountered a fatal error.", 298, True),
    ],
)
def test_a_server_may_miss_the_engine_that_it_has_just_stopped(error, asked, has_failed):
    document = stopped(error=error)
    document.content["resources"][0]["attributes"]["process.stop_asked_ns"] = str(START + asked * S)
    shown = document.report()
    assert finding_ids(shown) == (["failed", "lost_records"] if has_failed else [])
    assert bool(shown["errors"]) == has_failed


def test_a_stop_excuses_no_engine_that_was_killed_before_it_or_for_memory():
    earlier, for_memory = stopped(error=ENGINE_GONE), stopped(error=ENGINE_GONE)
    earlier.content["errors"][0]["log_ns"] -= 100 * S
    for_memory.add("cgroup_oom_kills", "counter", {}, total=1)
    for document, expected in (earlier, "failed"), (for_memory, "host_oom"):
        document.content["output"]["stop_logged_ns"] = str(START + 298 * S)
        assert finding_ids(document.report())[0] == expected


LOGGED = "(APIServer pid=1245) {} 12-31 15:29:45 [launcher.py:100] {}"
STOP = LOGGED.format("INFO", "[shutdown] API server: shutdown triggered")
GONE = LOGGED.format("ERROR", ENGINE_GONE)


@pytest.mark.parametrize(
    ("lines", "findings"),
    [
        ([STOP, GONE], []),
        ([STOP, GONE, STOP], []),
        ([GONE], ["failed"]),
        ([STOP, "INFO:     Application startup complete.", GONE], ["failed"]),
        ([LOGGED.format("INFO", f"Received a request: {STOP}"), GONE], ["failed"]),
    ],
    ids=["stop", "two stops", "none", "restart", "quoted"],
)
def test_a_stop_that_went_past_the_launcher_is_read_from_the_log(launch, lines, findings):
    run = launch("sh", "-c", 'for line; do echo "$line"; sleep 0.3; done', "sh", *lines)
    run.finish()
    assert finding_ids(report(run.output)) == findings


def under_load(document, readings):
    """As a recording has them: `readings` maps a bin's bound to the scrapes that fell into it."""
    stats = {"count": sum(readings.values()), "sum": sum(k * n for k, n in readings.items())}
    stats |= {"min": 0, "max": max(readings), "extremes_bounded": True}
    stats |= {"bins": list(readings), "counts": list(readings.values())}
    return serving(document).add("engine_running_requests", "histogram", {}, **stats)


@pytest.mark.parametrize(
    ("readings", "advice"),
    [({0: 2, 1: 8}, "had requests"), ({0: 7, 31: 3}, "had no request")],
)
def test_a_server_is_told_to_take_more_load_only_if_it_lacked_some(readings, advice):
    assert advice in only_finding(under_load(loading(60, -60), readings))["next_step"]


def test_a_light_recording_is_not_said_to_include_loading():
    document = process(Document(3).light([sampled("k", 600, MS)]), 7, TRAIN, -60)
    finding = only_finding(document)
    assert finding["id"] == "idle_gaps" and "loading" not in finding["evidence"]
    assert "--window" not in finding["next_step"]
    assert "with loading" not in document.shown()


@pytest.mark.parametrize(("bound", "peak", "shown"), [(3, 3, "peak 3,"), (31, None, "peak ≤31,")])
def test_a_recording_gives_the_peak_load_or_its_bound(bound, peak, shown):
    document = under_load(Document(), {0: 1, bound: 5})
    running = document.report()["engine"]["running"]
    assert (running["peak"], running["peak_at_most"]) == (peak, bound)
    assert shown in document.shown()


def test_a_range_that_never_ended_is_explained():
    document = Document().process([frame("k", 10, MS)])
    document.add("nvtx_gpu_nanoseconds", "profile", GPU_USER, frames=[frame("init", 10, MS)])
    assert "was not seen to end" in document.shown()
    document.add("nvtx_ranges_nanoseconds", "profile", GPU_USER, frames=[frame("init", 1, S)])
    assert "was not seen to end" not in document.shown()
