"""An engine's time by phase and batch size, from stand-ins of its steps."""

import json

import pytest
from recording import recording_of

from browser import CHROMIUM, Browser
from documents import graphsignal, report
from engine_steps import Sglang, Vllm, VllmFirstRunner, kernel
from fake_cuda import step
from harness import wait_for
from step_names import named_steps

pytest_plugins = ["fake_cuda", "light_runs"]

BATCHES = "engine_batches_nanoseconds"
MODES = {mode: [f"--cuda-graph-trace={mode}"] for mode in ("graph", "node", "auto")}


def rows_of(shown):
    return {row["name"]: row for row in shown["engine"]["batches"]}


def table_of(shown):
    return {name: (row["steps"], row["gpu_mean_ns"]) for name, row in rows_of(shown).items()}


def run_steps(cuda, engine, *lines, **more):
    run = cuda(**more)
    for line in engine.script(*lines):
        run.send(line)
    run.finish()
    return run.output


def check(cuda, engine, expected, **more):
    """`expected` maps the name of a row to a step, and how often it runs."""
    saved = run_steps(cuda, engine, *(step * count for step, count in expected.values()), **more)
    assert table_of(report(saved)) == {
        name: (count, step.forward.ns) for name, (step, count) in expected.items()
    }
    return saved


def vllm_load(vllm):
    return {
        "decode, batch 1": (vllm.step(1), 12),
        "prefill, up to 128 tokens": (vllm.step(1, 120), 3),
        "decode, batch 29": (vllm.step(29), 5),
        "prefill, up to 512 tokens": (vllm.step(32, 31 + 300), 4),
        "decode, batch 32": (vllm.step(32), 20),
        "prefill, up to 2048 tokens": (vllm.step(1, 2000), 6),
        "decode, batch 600": (vllm.step(600), 2),
    }


@pytest.mark.sanitized
@pytest.mark.parametrize("mode", MODES)
def test_vllms_steps_have_their_phase_size_and_time(cuda, mode):
    vllm = Vllm()
    saved = check(cuda, vllm, vllm_load(vllm), options=MODES[mode])
    rows = report(saved)["engine"]["batches"]
    assert [(row["phase"], row["size"], row["up_to"], row["tokens_mean"]) for row in rows] == [
        ("decode", 1, False, 1),
        ("decode", 29, False, 32),
        ("decode", 32, False, 32),
        ("decode", 600, False, 600),
        ("prefill", 128, True, 120),
        ("prefill", 512, True, 336),
        ("prefill", 2048, True, 2000),
    ]


def test_rows_agree_with_the_names_that_vllm_gives_its_steps(cuda):
    vllm = Vllm()
    names = {
        "execute_context_0(0)_generation_29(29)": vllm.step(29),
        "execute_context_1(300)_generation_31(31)": vllm.step(32, 331),
        "execute_context_2(400)_generation_0(0)": vllm.step(2, 400),
    }
    lines = [f"range {name} {{ {s.forward.line} }} ; {s.after.line}" for name, s in names.items()]
    shown = report("--top=0", run_steps(cuda, vllm, *lines * 3, options=["--nvtx"]))
    rows = {(row["phase"], row["size"]): row for row in shown["engine"]["batches"]}
    assert {kind: (row["steps"], row["gpu_ns"]) for kind, row in rows.items()} == {
        kind: (steps.count, steps.gpu_ns) for kind, steps in named_steps(shown).items()
    }
    assert rows["prefill", 512]["steps"] == 6


def test_the_text_shows_batches_in_place_of_graphs_which_keep_their_names(cuda):
    vllm = Vllm()
    run = cuda(options=["--summary"])
    for line in vllm.script(vllm.step(32) * 7, vllm.step(1, 100) * 2):
        run.send(line)
    names = list(run.finish().graphs())
    assert len(names) == 2 and all(len(name) == 16 and int(name, 16) for name in names)
    shown = graphsignal("report", run.output).stdout
    assert "decode, batch 32: 7 steps, 301 µs\n" in shown
    assert "prefill, up to 128 tokens: 2 steps, 380 µs, mean 104 tokens\n" in shown
    assert "decode, batch 32: 7 steps" in run.stderr
    everything = graphsignal("report", "--top=0", run.output).stdout
    assert "GRAPH\n" not in shown and "GRAPH\n" in everything
    assert all(name in everything and name not in run.stderr for name in names)


def test_top_shows_batches_in_place_of_graphs(cuda):
    vllm = Vllm()
    script = " ; ".join(vllm.script(f"paced 100000 10 {{ {vllm.step(32) * 2} }}"))
    run = cuda(f"background {{ {script} }}")
    run.signals_when(lambda s: s.series(BATCHES))
    page = wait_for(lambda: (page := run.tell("top", "--once").stdout) and "BATCH" in page and page)
    assert f" {vllm.step(32).forward.ns / 1000:.1f} decode, batch 32\n" in page, page
    assert "GRAPH" not in page


def test_sizes_past_the_limit_on_a_kernels_shapes_are_told(cuda):
    vllm = Vllm()
    check(cuda, vllm, {f"decode, batch {size}": (vllm.step(size), 1) for size in range(1, 65)})


def test_a_draft_model_is_not_taken_for_prefill(cuda):
    vllm = Vllm()
    load = {
        "prefill, up to 256 tokens": (vllm.step(1, 200, drafts=3), 2),
        "decode, batch 4": (vllm.step(4, drafts=3), 9),
    }
    assert rows_of(report(check(cuda, vllm, load)))["decode, batch 4"]["tokens_mean"] == 16


@pytest.mark.parametrize("mode", ["graph", "node"])
def test_vllms_first_runner_tells_the_phase_only_where_the_tokens_do(cuda, mode):
    vllm = VllmFirstRunner()
    load = {
        "decode, batch 29": (vllm.step(29), 5),
        "prefill, up to 512 tokens": (vllm.step(32, 31 + 300), 4),
        "phase unknown, batch 26": (vllm.step(26, 25 + 5), 3),
        "decode, batch 4": (vllm.step(4, drafts=3), 6),
        "phase unknown, batch 2": (vllm.step(2, 100, drafts=3), 2),
        "prefill, up to 2048 tokens": (vllm.step(1, 2000), 2),
    }
    check(cuda, vllm, load, options=MODES[mode])


def test_dummy_runs_behind_an_opening_are_no_step(cuda):
    vllm = VllmFirstRunner()
    start = kernel("_compute_slot_mapping_kernel", 2) + vllm.eager(512) + vllm.eager(256)
    decode = vllm.step(8)
    idle_replica = vllm.whole(1) * 3
    shown = report(run_steps(cuda, vllm, start.line, decode * 2, idle_replica.line, decode * 1))
    assert table_of(shown) == {"decode, batch 8": (3, decode.forward.ns)}
    assert shown["engine"]["batches_skipped"] == 1


@pytest.mark.parametrize(
    ("version", "metadata", "one"),
    [
        ("0.5", "create_flashinfer_kv_indices_triton", "1"),
        ("0.5", "_fused_metadata_kernel_ps1_no_swa", "1"),
        ("0.5", None, "up to 2"),
        ("1.0", "_fused_decode_metadata_kernel", "1"),
        ("1.0", None, "1"),
    ],
)
def test_sglangs_padded_sizes_are_bounds(cuda, version, metadata, one):
    sglang = Sglang(version, metadata)
    load = {
        "prefill, up to 128 tokens": (sglang.step(1, 128), 3),
        f"decode, batch {one}": (sglang.step(1), 8),
        "prefill, up to 8192 tokens": (sglang.step(4, 8000), 2),
        "decode, batch up to 32": (sglang.step(29), 9),
    }
    shown = report(check(cuda, sglang, load))
    assert shown["engine"]["name"] == "SGLang"
    assert rows_of(shown)["prefill, up to 8192 tokens"]["tokens_mean"] == 8000


def test_sglang_has_no_table_under_speculative_decoding(cuda):
    sglang = Sglang("0.5", None)
    verify = kernel("_Z16VerifyTreeGreedyIilEvPT_S1_S1_").line
    saved = run_steps(cuda, sglang, sglang.step(1, 128) * 2, verify, sglang.step(4, 16) * 5)
    assert report(saved)["engine"]["batches"] == []
    assert "unknown under speculative decoding" in graphsignal("report", saved).stdout


def test_another_programs_kernel_of_the_same_name_makes_no_engine(cuda):
    run = cuda("graph 0 { kernel force } ; repeat 9 { kernel compute_position_kernel ; replay 0 }")
    assert not run.finish().series(BATCHES)
    assert report(run.output)["engine"] is None


def test_ranks_are_not_added_up(cuda):
    vllm = Vllm()
    decode = vllm.step(8)
    run = cuda(f"spawn 2 {{ {' ; '.join(vllm.script(decode * 10))} }}")
    run.finish()
    shown = report(run.output)
    assert table_of(shown) == {"decode, batch 8": (10, decode.forward.ns)}
    assert shown["engine"]["batches_processes"] == 2
    assert "one of 2" in graphsignal("report", run.output, env={"COLUMNS": "300"}).stdout


def test_steps_that_may_lack_records_are_left_out_and_counted(cuda):
    vllm = Vllm()
    decode, prefill = vllm.step(8), vllm.step(1, 100)
    run = cuda(*vllm.script(decode * 5))
    run.signals_when(lambda s: s.samples(BATCHES) == {"decode 8": 5})
    without_its_sign = prefill.forward.line.split(" ; ", 1)[1]
    step(run, f"fault drop ; {without_its_sign} ; {prefill.after.line}")
    run.signals_when(lambda s: s.number("engine_batches_skipped", reason="incomplete") == 1)
    run.send(decode * 2)
    assert run.finish().samples(BATCHES) == {"decode 8": 7}


@pytest.mark.parametrize("options", [[], ["--light"]], ids=["exact", "light"])
def test_a_step_that_spans_a_pause_is_left_out(cuda, options):
    vllm = Vllm()
    decode, prefill = vllm.step(8), vllm.step(1, 1000)
    run = cuda(*vllm.script(decode * 3), options=options)
    step(run, (kernel("_prepare_pos_seq_lens_kernel", 1001) + vllm.attention(1000)).line)
    run.signals_when(lambda s: s.samples(BATCHES) == {"decode 8": 3})
    assert run.tell("pause").returncode == 0
    step(run, "sleep 300")
    assert run.tell("resume").returncode == 0
    run.send(f"{(vllm.attention(1000) + prefill.after).line} ; {decode * 2}")
    saved = run.finish()
    assert saved.samples(BATCHES) == {"decode 8": 5}
    assert saved.number("engine_batches_skipped") == 1


@pytest.mark.parametrize("options", [[], ["--light"]], ids=["exact", "light"])
def test_a_recording_has_its_own_steps_up_to_the_last(cuda, tmp_path, options):
    sglang = Sglang("1.0", None)
    early, late = sglang.step(1), sglang.step(16)
    run = cuda(*sglang.script(early * 5), options=options)
    run.signals_when(lambda s: s.samples(BATCHES) == {"decode 1": 5})
    path = tmp_path / "load.json"
    with recording_of(run.process.pid, path):
        step(run, late * 7)
    (row,) = report(path)["engine"]["batches"]
    assert (row["name"], row["steps"]) == ("decode, batch up to 16", 7)
    assert row["estimated"] or row["gpu_mean_ns"] == late.forward.ns
    run.finish()


@pytest.mark.sanitized
@pytest.mark.parametrize("budget", ["100", "1"])
def test_light_mode_counts_steps_exactly_and_times_each_kind_apart(light, budget):
    vllm = Vllm()
    load = vllm_load(vllm)
    run = light(*vllm.captures, budget={"GRAPHSIGNAL_LIGHT_BUDGET": budget})

    turns = 0

    def has_times():
        nonlocal turns
        turns += 1
        run.do(*(step * count for step, count in load.values()))
        timed = run.signals().values(BATCHES)
        return timed.get("decode 32") and (budget == "1" or all(timed.values()))

    wait_for(has_times, 60)
    run.finish()
    rows = rows_of(report(run.output))
    assert {name: row["steps"] for name, row in rows.items()} == {
        name: turns * count for name, (_, count) in load.items()
    }
    for name, row in rows.items():
        assert row["estimated"] and row["gpu_p50_ns"] is None
        if row["gpu_mean_ns"]:
            assert abs(row["gpu_mean_ns"] - load[name][0].forward.ns) <= row["margin_ns"], name
    assert "steps, ~" in graphsignal("report", run.output).stdout


def test_diff_compares_the_sizes_that_both_runs_have(cuda, tmp_path):
    vllm = Vllm()
    usual = vllm.step(32)
    steps = [vllm.step(1) * 30, usual * 12, vllm.step(8) * 3, vllm.step(1, 600) * 10]
    before = run_steps(cuda, vllm, *steps, vllm.step(2) * 10).rename(tmp_path / "before.json")
    steps = [vllm.step(1) * 11, vllm.step(1, 900) * 10]
    vllm.slowness = 1.25
    slow = vllm.step(32)
    after = run_steps(cuda, vllm, *steps, slow * 40, vllm.step(8) * 3)
    rows = json.loads(graphsignal("diff", "--json", before, after).stdout)["batches"]
    assert {row["name"]: row["verdict"] for row in rows} == {
        "decode, batch 1": "same",
        "decode, batch 8": "unknown",
        "decode, batch 32": "slower",
        "prefill, up to 1024 tokens": "unknown",
    }
    assert rows[2]["change"] == pytest.approx(slow.forward.ns / usual.forward.ns - 1)
    lines = graphsignal("diff", before, after).stdout.splitlines()
    shown = next(line for line in lines if line.endswith("decode, batch 32"))
    assert shown.split()[:2] + shown.split()[-5:-3] == ["slower", "+19.3%", "12", "40"]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_has_the_table(cuda):
    vllm = Vllm()
    steps = [vllm.step(32) * 7, vllm.step(1, 100) * 2]
    run = cuda(*vllm.script(*steps))
    run.signals_when(lambda s: sum(s.samples(BATCHES).values()) == 9)
    with Browser() as page:
        page.open(f"http://127.0.0.1:{run.port}/")
        page.run("document.getElementById('window').value = ''")
        wait_for(lambda: len(page.texts("#batches .name")) == 2)
        cells = page.texts("#batches tbody tr:first-child td")
        assert [cells[0], *cells[3:5]] == ["decode, batch 32", "7", "301 µs"]
        assert page.told("Runtime.exceptionThrown") == []
    run.finish()
