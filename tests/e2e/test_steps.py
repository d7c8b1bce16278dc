"""Finding the step in what a process launches, and comparing runs by it."""

import json
import random
import time

import pytest
from recording import recording_of

import fake_cuda
import launch_sequences
from documents import MS, US, Document, finding_ids, frame, graphsignal, report, sampled, whole
from harness import ROOT

pytest_plugins = ["fake_cuda"]

ADAM = "multi_tensor_apply_kernel"


def layers(count=6, gemm=1000):
    return [("gemm", gemm), ("norm", 100)] * count


def forward(**more):
    return [("embed", 100), *layers(**more), ("loss", 200)]


def training(idle=2000, **more):
    """A step: pairs of a kernel, or None for idleness, and microseconds. This one takes 12.5 ms."""
    return [*forward(**more), *[("grad", 500)] * 6, *[(ADAM, 200)] * 3, (None, idle)]


def timed(work):
    """Its times lie ahead, so that none counts as having come late."""
    now = time.time_ns() + 3600 * 10**9
    for name, microseconds in work:
        end = now + round(microseconds * US)
        if name:
            yield f"kernel {name} start={now} end={end}"
        now = end


@pytest.fixture
def play(cuda):
    def run(lines, *options):
        started = cuda(options=options)
        started.send("\n".join(lines))
        started.finish()
        return started.output

    return run


@pytest.mark.sanitized
def test_warm_up_is_set_apart(play, build):
    tuning = [("gemm", 30_000), ("flush_cache", 50)] * 4 + [(None, 500_000)]
    saved = play(timed(tuning + training(idle=90_000, gemm=3000) * 2 + training() * 60))
    result = report(saved, build=build)
    steps = result["steps"]
    assert steps["count"] in (59, 60)
    assert [steps[key] for key in ("mean_ns", "median_ns", "p99_ns")] == [12.5 * MS] * 3
    assert (steps["gpu_ns"], steps["launches"], steps["busy_share"]) == (10.5 * MS, 23, 0.84)
    assert steps["warmup_ns"] - 3600e9 > 700 * MS
    per_step = {
        row["name"]: (row["calls_per_step"], row["ns_per_step"]) for row in result["kernels"]
    }
    assert (per_step["gemm"], per_step["flush_cache"]) == ((6, 6 * MS), (0, 0))
    shown = " ".join(graphsignal("report", saved).stdout.split())
    assert "of 12.5 ms (median 12.5 ms, p99 12.5 ms), each with 10.5 ms of GPU time" in shown


def test_a_long_slow_phase_is_the_pace_of_the_run_and_not_warm_up(play):
    steps = report(play(timed(training(idle=14_500) * 40 + training() * 60)))["steps"]
    assert (steps["count"], steps["mean_ns"]) == (99, pytest.approx(17.5 * MS, rel=0.01))
    steps = report(play(timed(training(idle=14_500) * 10 + training() * 90)))["steps"]
    assert steps["mean_ns"] == 12.5 * MS


def test_findings_are_of_the_steady_steps(play):
    compiling = [step for i in range(200) for step in ((f"trial{i}", 10), (None, 20_000))]
    assert finding_ids(report(play(timed(compiling + training(idle=0) * 100)))) == []
    assert finding_ids(report(play(timed(training(idle=50_000) * 100)))) == ["idle_gaps"]


@pytest.mark.parametrize(
    ("work", "milliseconds", "launches"),
    [
        pytest.param([("k", 100), (None, 900)] * 50, 1, 1, id="one kernel"),
        pytest.param(([("a", 100)] * 2 + [("b", 100)] * 3) * 50, 0.5, 5, id="none once a step"),
        pytest.param([*forward(count=32, gemm=200), ("top", 100)] * 30, 10, 67, id="layers"),
        pytest.param((forward() * 4 + [("update", 400)]) * 30, 28, 57, id="accumulation"),
        pytest.param((forward() * 32 + [(ADAM, 200)]) * 8, 221, 449, id="long accumulation"),
        pytest.param((training(0) + training(40_000)) * 30, 30.5, 23, id="a loader's pairs"),
        pytest.param((training() * 10 + [("log", 0.001)]) * 10, 12.5, 23.1, id="logging"),
    ],
)
def test_the_unit_is_the_step(play, work, milliseconds, launches):
    steps = report(play(timed(work)))["steps"]
    assert steps["mean_ns"] == pytest.approx(milliseconds * MS, rel=0.02)
    assert steps["launches"] == pytest.approx(launches, abs=0.02)


def test_accumulation_is_named(play):
    saved = play(timed((forward() * 4 + [(ADAM, 400)]) * 30))
    shown = " ".join(graphsignal("report", saved).stdout.split())
    assert f"A step ends with the kernel {ADAM}, and holds 4 passes or layers" in shown


def test_evaluation_is_set_apart(play):
    evaluation = [*forward(), ("accuracy", 50)] * 10
    steps = report(play(timed((training() * 25 + evaluation) * 6)))["steps"]
    assert (steps["count"], steps["interruptions"]) == (144, 5)
    assert (steps["mean_ns"], steps["gpu_ns"]) == (12.5 * MS, 10.5 * MS)


def unordered(seed):
    dice = random.Random(seed)
    return [(f"k{dice.randrange(4 + 20 * seed)}", dice.randrange(50, 500)) for _ in range(2000)]


def test_work_that_does_not_repeat_has_no_steps_and_no_verdict(play):
    runs = [play(timed(unordered(seed))) for seed in range(2)]
    assert [report(run)["steps"] for run in runs] == [None, None]
    assert "No steps were found." in graphsignal("report", runs[0]).stdout
    result = diff(*runs, status=2)
    assert (result["unit"], result["verdict"], result["total"]["change"]) == (None, "unknown", None)
    assert "Cannot tell" in graphsignal("diff", *runs).stdout


def test_the_user_can_name_the_marker(play):
    work = (forward() * 4 + [(ADAM, 400)]) * 30
    steps = report(play(timed(work), "--step", "emb*"))["steps"]
    assert (steps["marker"], steps["launches"]) == ("embed", pytest.approx(14.25, abs=0.02))
    assert report(play(timed(work), "--step", "absent"))["steps"] is None

    line = "repeat 50 { range turn { range inner { kernel k count=7 } ; sleep 2 } }"
    steps = report(play([line], "--nvtx", "--step", "turn"))["steps"]
    assert (steps["marker"], steps["marker_kind"]) == ("turn", "range")
    assert steps["launches"] == pytest.approx(7, abs=1)


def test_a_range_that_runs_ahead_of_the_gpu_keeps_the_steps_that_wait(play):
    """The host waits after every fifth step, and each step is 21 ms of work for the GPU."""
    turn = "range turn { kernel k ns=3000000 slow=1 count=7 ; sleep 2 }"
    line = f"repeat 20 {{ repeat 5 {{ {turn} }} ; wait stream }}"
    steps = report(play([line], "--nvtx", "--step", "turn"))["steps"]
    assert (steps["interruptions"], steps["launches"]) == (0, pytest.approx(7, abs=0.5))
    assert steps["mean_ns"] >= steps["gpu_ns"] * 0.99 > 19 * MS
    assert steps["busy_share"] == pytest.approx(steps["gpu_ns"] / steps["mean_ns"], rel=0.02)


def test_a_long_run_keeps_its_steps_and_a_later_phase_does_not_replace_them(cuda):
    run = cuda()
    step = "kernel first ; kernel k count=48 ; kernel last"
    for _ in range(12):
        fake_cuda.step(run, f"repeat 500 {{ {step} }} ; flush ; sleep 120")
    fake_cuda.step(run, "repeat 2000 { kernel other count=3 ; kernel end }")
    saved = run.finish()
    steps = report(run.output)["steps"]
    assert steps["launches"] == pytest.approx(50, abs=0.1)
    assert steps["count"] > (0 if saved.lost_detail() else 5900)


@pytest.mark.parametrize("options", [[], ["--light"]], ids=["default", "light"])
def test_a_live_run_shows_its_steps_everywhere(cuda, options):
    work = "kernel embed ns=100000 ; kernel gemm ns=500000 count=60 ; replay 1"
    graph = "graph 1 { kernel update ns=900000 }"
    run = cuda(f"background {{ {graph} ; paced 100000 40 {{ {work} }} }}", options=options)
    run.signals_when(lambda s: sum(s.samples("cuda_steps_nanoseconds").values()) >= 40)
    steps = json.loads(run.get("/report"))["steps"]
    assert steps["launches"] == 62
    assert steps["gpu_ns"] == pytest.approx(31 * MS, rel=0.05)
    assert b"cuda_steps_nanoseconds" in run.get("/metrics")
    events = json.loads(run.get("/trace"))["traceEvents"]
    assert sum(event.get("cat") == "step" for event in events) >= 30
    assert json.loads(run.get("/report?window=2s"))["steps"]["launches"] == 62
    assert "\nstep " in graphsignal("top", "--once", "--interval=3", "--port", run.port).stdout
    bare = report("-", input=run.get("/signals"))["steps"]
    assert bare["mean_ns"] > 0 and bare["gpu_ns"] is None
    history = run.finish()["history"]
    assert history[0]["step_ns"] == pytest.approx(steps["mean_ns"], rel=0.5)
    assert report(run.output)["history"] == history


def test_light_modes_copies_of_a_step_are_not_averaged_with_those_of_loading(play):
    upload = "copy host_to_device pinned=1"
    loading = f"kernel init ; {upload} bytes=1024 ns=10000 count=600"
    step = f"kernel a ns=1000000 ; {upload} bytes=8000000 ns=5000000 ; wait stream"
    saved = play([loading, f"paced 100 20 {{ {step} }}"], "--light", "--light-budget=100")
    (copy,) = report(saved)["copies"]
    assert copy["ns_per_step"] == pytest.approx(5 * MS, rel=0.1)


@pytest.mark.parametrize(("gpu_ms", "step_ms"), [(22, 22), (10, 20)])
def test_light_modes_step_is_the_gpus_if_the_host_keeps_gaining_on_it(play, gpu_ms, step_ms):
    lines = [f"paced 150 20 {{ kernel a ns={gpu_ms * MS} }}"]
    steps = report(play(lines, "--light", "--light-budget=100"))["steps"]
    assert steps["mean_ns"] == pytest.approx(step_ms * MS, rel=0.04)


def test_light_mode_gives_no_wall_time_for_a_host_that_never_waits(play):
    steps = report(play(["paced 150 4 { kernel a ns=50000000 ; kernel b }"], "--light"))["steps"]
    assert (steps["mean_ns"], steps["median_ns"]) == (None, None)
    assert steps["gpu_ns"] == pytest.approx(50 * MS, rel=0.05)


@pytest.mark.parametrize(
    ("name", "milliseconds", "launches"),
    [("llama-eager", 38.35, 989), ("llama-graphs", 20.18, 84), ("resnet", 25.39, 894)],
)
def test_real_launches_give_the_time_that_their_program_printed(play, name, milliseconds, launches):
    path = ROOT / f"tests/fixtures/launches/{name}.tsv.xz"
    steps = report(play(launch_sequences.lines(path)))["steps"]
    assert steps["mean_ns"] == pytest.approx(milliseconds * MS, rel=0.03)
    assert (steps["launches"], steps["repeats"]) == (launches, 1)


def diff(before, after, status=0):
    done = graphsignal("diff", "--json", "--fail-above=5", before, after, status=status)
    return json.loads(done.stdout)


FUSED = [("embed", 100), ("fused", 5000), ("loss", 200), *[(ADAM, 200)] * 3, (None, 350)]


@pytest.mark.parametrize(
    ("step", "verdict", "wall", "causes"),
    [
        (training(), "same", 0, {}),
        (training(idle=3250), "slower", 0.1, {"idleness": 1250}),
        (training(count=9), "slower", 0.264, {"more_calls": 3300}),
        (training(gemm=1250), "slower", 0.12, {"slower_calls": 1500}),
        (FUSED, "faster", -0.5, {"new_work": 5000, "gone_work": -9600, "idleness": -1650}),
    ],
    ids=["same", "idle", "calls", "kernel", "fused"],
)
def test_diff_judges_the_step_and_its_parts_add_up(play, step, verdict, wall, causes):
    before = play(timed([("load", 900_000), *training() * 40]))
    result = diff(before, play(timed(step * 70)), status=int(verdict == "slower"))
    assert (result["verdict"], result["per_step_change"]) == (verdict, pytest.approx(wall))
    breakdown = result["breakdown"]
    for cause in ("more_calls", "slower_calls", "new_work", "gone_work", "idleness"):
        assert breakdown[f"{cause}_ns"] == causes.get(cause, 0) * US
    for parts in ("categories", "rows"):
        assert sum(part["difference_ns"] for part in breakdown[parts]) == round(wall * 12.5 * MS)
    gpu = sum(ns for cause, ns in causes.items() if cause != "idleness") / 10_500
    assert result["gpu_per_step_change"] == pytest.approx(gpu)


def test_diff_cannot_tell_through_wide_noise_or_more_interruptions(play):
    steady = play(timed(training() * 40))
    dice = random.Random(1)
    uneven = [part for _ in range(12) for part in training(idle=dice.choice([0, 0, 0, 9000]))]
    assert diff(steady, play(timed(uneven)), status=2)["wall"]["verdict"] == "unknown"
    interrupted = (training() * 20 + [("check", 5000)] * 30) * 5
    assert diff(steady, play(timed(interrupted)), status=2)["verdict"] == "unknown"


def test_a_second_loop_that_got_slower_does_not_pass(play):
    before, after = (play(timed(training() * 40 + [("solve", ns)] * 100)) for ns in (1000, 1500))
    result = diff(before, after, status=2)
    assert (result["verdict"], result["warnings"][0]["id"]) == ("unknown", "outside")
    assert diff(after, before)["verdict"] == "same"


def served(tokens, prompts, gemm_us, iterations=200):
    small = [frame(f"sample{i}", 200, US) for i in range(8)]
    document = Document().process([frame("gemm", 6400, gemm_us * US), *small])
    document.add("vllm:prompt_tokens", "counter", {}, total=prompts)
    document.add("vllm:iteration_tokens_total", "histogram", {}, count=iterations, sum=prompts)
    return document.add("vllm:generation_tokens", "counter", {}, total=tokens)


@pytest.mark.parametrize(
    ("after", "verdict", "status"),
    [
        pytest.param(served(4000, 8100, 102), "same", 0, id="another seed"),
        pytest.param(served(4000, 8000, 110), "slower", 1, id="slower"),
        pytest.param(served(4000, 20_000, 150), "unknown", 2, id="longer prompts"),
        pytest.param(served(3400, 6800, 95, iterations=170), "unknown", 2, id="uncounted tokens"),
    ],
)
def test_a_server_is_judged_per_token_under_a_like_load(tmp_path, after, verdict, status):
    before = served(4000, 8000, 100)
    assert before.report()["steps"]["count"] == 200
    result = diff(before.save(tmp_path / "a"), after.save(tmp_path / "b"), status=status)
    assert (result["unit"], result["verdict"]) == ("token", verdict)
    assert not any(row["fails"] for row in result["kernels"])


def test_loads_of_under_one_token_an_iteration_are_told_apart(tmp_path):
    """As with long prompts, whose chunks each take an iteration."""
    before, after = (served(100, 8000, 100, iterations=count) for count in (200, 400))
    result = diff(before.save(tmp_path / "a"), after.save(tmp_path / "b"), status=2)
    assert result["verdict"] == "unknown"


def test_runs_that_were_saved_without_steps_compare_by_their_counts(tmp_path):
    def saved(name, steps, gemms, idle_ms):
        once = [frame(f"once{i}", steps, MS) for i in range(8)]
        kernels = [frame("load", 3, 20 * MS), frame("gemm", gemms * steps, MS), *once]
        return Document().process(kernels, gaps={idle_ms * MS: steps}).save(tmp_path / name)

    before = saved("a", 150, 12, 1)
    steps = report(before)["steps"]
    assert (steps["count"], steps["gpu_ns"], steps["median_ns"]) == (150, 20 * MS, None)
    result = diff(before, saved("b", 220, 16, 1), status=1)
    assert (result["per_step_change"], result["gpu_per_step_change"]) == (None, pytest.approx(0.2))
    assert diff(before, saved("c", 100, 12, 1))["verdict"] == "same"
    assert diff(before, saved("d", 100, 12, 200), status=1)["wall"]["verdict"] == "slower"


def test_a_graph_of_many_turns_is_not_one_slow_turn(play):
    turn = "kernel a ns=1000 ; kernel b ns=1000"
    eager = play([f"repeat 400 {{ {turn} }}"])
    graphed = play([f"graph 1 {{ repeat 20 {{ {turn} }} }} ; replay 1 count=40"])
    assert diff(eager, graphed, status=2)["per_step_change"] is None


def test_one_launch_is_not_many(play):
    saved = play(timed([("k", 100), (None, 900)] * 50))
    assert "of GPU time in 1 launch." in " ".join(graphsignal("report", saved).stdout.split())


def test_a_recordings_first_step_does_not_bring_the_pause_before_it():
    document = served(4000, 8000, 100)
    steps = whole("gemm", frame("usual", 199, 50 * MS), frame("first", 1, 900 * MS))
    document.add("cuda_steps_nanoseconds", "profile", {"process.pid": "7"}, frames=[steps])
    assert document.report()["steps"]["mean_ns"] == pytest.approx(50 * MS, rel=0.005)


def test_a_recording_lacks_the_step_that_had_stalled_before_it(cuda, tmp_path):
    steps = "paced 40 5 { kernel embed ns=100000 ; kernel gemm ns=500000 count=6 }"
    run, path = cuda(steps), tmp_path / "recording.json"
    run.signals_when(lambda s: sum(s.samples("cuda_steps_nanoseconds").values()) >= 30)
    time.sleep(0.3)
    with recording_of(run.process.pid, path):
        run.send(f"{steps} ; print done")
        run.await_output("done")
    shown = report(path)
    assert 30 <= shown["steps"]["count"] < 40
    assert shown["steps"]["count"] * shown["steps"]["mean_ns"] < shown["duration_ns"]


@pytest.mark.parametrize(("next_token_ms", "status"), [(10.2, 0), (12, 1)])
def test_a_light_server_is_judged_by_its_own_clock(tmp_path, next_token_ms, status):
    def save(milliseconds):
        document = Document(100).light([sampled("gemm", 6400, 100 * US, error=0.1)])
        document.add("vllm:generation_tokens", "counter", {}, total=4000)
        name = "vllm:inter_token_latency_seconds"
        document.add(name, "histogram", {}, count=4000, sum=4 * milliseconds)
        return document.save(tmp_path / str(milliseconds))

    done = graphsignal("diff", "--fail-above=5", save(10), save(next_token_ms), status=status)
    assert ("of wall time alone" in " ".join(done.stdout.split())) == (status == 0)
    assert ("Slower: " if status else "No change: ") in done.stdout


def test_diff_gives_the_busy_share_of_the_steps():
    run = ROOT / "tests/fixtures/llama.json"
    assert "busy 44.3% in steps" in graphsignal("diff", run, run).stdout
