"""The gpu_* metrics and `device` resources, from the stand-in NVML."""

import ctypes.util
import os
import time
from unittest.mock import ANY

import pytest

import fake_cuda
from documents import Document, frame
from fake_cuda import gpu_uuid, mig_uuid
from fake_nvml import (
    CHOOSING_VARIABLES,
    GPU_IS_LOST,
    NO_PERMISSION,
    NOT_SUPPORTED,
    UNKNOWN,
    VERSION_MISMATCH,
    FakeNvml,
)
from harness import ROOT, wait_for
from launching import IDLE

MIB, GIB = 1 << 20, 1 << 30
LINKS_UP = [link for link in range(18) if link != 5]
LINK_UNITS = sum(link + 1 for link in LINKS_UP)
GPM = {
    "sm_activity_percent": 81.5,
    "sm_occupancy_percent": 23.25,
    "tensor_activity_percent": 40.125,
    "memory_bandwidth_percent": 55.75,
    "active_nanoseconds": ANY,
    "tensor_activity_nanoseconds": ANY,
    "memory_bandwidth_nanoseconds": ANY,
}
# What GPU 0 shows, without the prefix gpu_.
HEALTHY = {
    **GPM,
    "utilization_percent": 72.5,
    "memory_utilization_percent": 32.5,
    "memory_total_bytes": 80 * GIB,
    "memory_used_bytes": 20 * GIB,
    "memory_reserved_bytes": 512 * MIB,
    "memory_free_bytes": 60 * GIB - 512 * MIB,
    "temperature_celsius": 61,
    "fan_speed_percent": 45,
    "power_usage_watts": 312.345,
    "power_management_limit_watts": 700,
    "energy_joules": 98765432.109,
    "clock_sm_megahertz": 1755,
    "clock_mem_megahertz": 2619,
    "max_clock_sm_megahertz": 1980,
    "clocks_throttle_reasons": 0x24,
    "performance_state": 2,
    "pcie_throughput_tx_kilobytes_per_second": pytest.approx(3000, rel=0.1),
    "pcie_throughput_rx_kilobytes_per_second": pytest.approx(12000, rel=0.1),
    "pcie_link_generation": 5,
    "pcie_link_width": 16,
    "pcie_replay_counter": 7,
    "nvlink_link_count": 18,
    "nvlink_active_links": 17,
    "nvlink_speed_mbps": 26562,
    "nvlink_throughput_data_tx_kibibytes": 1000 * LINK_UNITS,
    "nvlink_throughput_data_rx_kibibytes": 2000 * LINK_UNITS,
    "nvlink_throughput_raw_tx_kibibytes": 1100 * LINK_UNITS,
    "nvlink_throughput_raw_rx_kibibytes": 2200 * LINK_UNITS,
    "nvlink_link_throughput_data_tx_kibibytes": 1000 * LINK_UNITS,
    "nvlink_link_throughput_data_rx_kibibytes": 2000 * LINK_UNITS,
    "nvlink_errors_replay": 1 * LINK_UNITS,
    "nvlink_errors_recovery": 2 * LINK_UNITS,
    "nvlink_errors_crc_flit": 3 * LINK_UNITS,
    "nvlink_errors_crc_data": 4 * LINK_UNITS,
    "nvlink_errors_ecc_data": 5 * LINK_UNITS,
    "ecc_errors_corrected_volatile": 101,
    "ecc_errors_corrected_aggregate": 102,
    "ecc_errors_uncorrected_volatile": 201,
    "ecc_errors_uncorrected_aggregate": 202,
    "xid_critical_errors": 0,
}


@pytest.fixture
def nvml(tmp_path, build, monkeypatch):
    for name in CHOOSING_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return FakeNvml(tmp_path, build)


@pytest.fixture
def watch(launch, nvml):
    """Starts a run that uses no CUDA, on a machine with these settings."""

    def start(*settings, variant="", env=None, **more):
        nvml.set(*settings)
        return launch(*IDLE, env={**nvml.environment(variant), **(env or {})}, **more)

    return start


def readings(signals, uuid=None):
    """One device's metrics, each summed over its further tags."""
    device = {"device.uuid": uuid or gpu_uuid(0)}
    names = {m["name"] for m in signals["metrics"] if device.items() <= m["tags"].items()}
    return {name.removeprefix("gpu_"): signals.number(name, device) for name in names}


def healthy_without(*prefixes):
    return {name: value for name, value in HEALTHY.items() if not name.startswith(prefixes)}


def await_equal(read, expected):
    deadline = time.monotonic() + 20
    while (got := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert got == expected


def await_readings(run, expected, uuid=None):
    await_equal(lambda: readings(run.signals(), uuid), expected)


def devices(signals):
    return [device["tags"]["device.uuid"] for device in signals.resources("device")]


def await_message(run, text):
    return run.signals_when(lambda s: any(text in message for message in s.messages()))


def await_rounds(nvml, count):
    """Until so many further rounds of reading have begun, on a machine with one GPU."""
    wanted = nvml.calls("nvmlDeviceGetMemoryInfo_v2") + count
    wait_for(lambda: nvml.calls("nvmlDeviceGetMemoryInfo_v2") >= wanted)


def test_these_tests_know_every_gpu_metric():
    lines = (ROOT / "src/store/metrics.def").read_text().split("METRIC(gpu_")[1:]
    assert {line.split(",")[0] for line in lines} == {
        *HEALTHY,
        "xid_errors",
        "nvlink_errors_recovery_failed",
        "process_memory_used_bytes",
    }


@pytest.mark.sanitized
def test_every_reading_of_a_healthy_gpu(watch):
    run = watch("gpus=2", "1.architecture=77")
    await_readings(run, HEALTHY)
    signals = run.signals()
    tags = {"device.uuid": gpu_uuid(1), "device.bus_id": "00000000:1B:00.0"}
    assert signals.number("gpu_temperature_celsius", tags) == 62
    assert signals.number("gpu_memory_used_bytes", tags) == 21 * GIB
    per_link = signals.series("gpu_nvlink_link_throughput_data_tx_kibibytes", tags)
    assert {int(m["tags"]["nvlink.link"]): m["stats"]["total"] for m in per_link} == {
        link: 1000 * (link + 1) for link in LINKS_UP
    }
    first, second = signals.resources("device")
    assert first["attributes"] == {
        "device.name": "Stand-in H100",
        "architecture": "Hopper",
        "compute_capability": "9.0",
        "mem_total": str(80 * GIB),
    }
    assert first["first_seen_ts"] == signals["start_ns"] // 10**9
    assert (second["tags"], second["attributes"]["architecture"]) == (tags, "Unknown(77)")
    assert readings(run.finish()).keys() == HEALTHY.keys()


def test_a_measured_zero_replaces_the_old_value(watch, nvml):
    run = watch()
    await_readings(run, HEALTHY)
    nvml.set("idle=1")
    zero = ("utilization_percent", "memory_utilization_percent", "fan_speed_percent")
    await_readings(run, {**HEALTHY, **dict.fromkeys(zero, 0), "clocks_throttle_reasons": 0})


def test_each_call_that_fails_takes_only_its_own_metrics(watch):
    # One GPU for each case, so that a single run covers them all.
    cases = [
        (["FanSpeed"], ["fan_"]),
        (["PowerUsage"], ["power_usage"]),
        (["PowerManagementLimit"], ["power_management"]),
        (["Temperature"], ["temperature"]),
        (["TotalEnergyConsumption"], ["energy"]),
        (["ClockInfo"], ["clock_"]),
        (["MaxClockInfo"], ["max_clock"]),
        (["CurrentClocksEventReasons"], ["clocks_"]),
        (["PerformanceState"], ["performance"]),
        (["CurrPcieLinkGeneration", "CurrPcieLinkWidth"], ["pcie_link"]),
        (["PcieReplayCounter"], ["pcie_replay"]),
        (["TotalEccErrors"], ["ecc_"]),
        (["Samples", "UtilizationRates"], ["utilization", "memory_utilization"]),
        (["FieldValues", "PcieThroughput"], ["nvlink", "pcie_throughput"]),
        (["NvLinkState"], ["nvlink_active", "nvlink_errors", "nvlink_link_throughput"]),
        (["NvLinkErrorCounter"], ["nvlink_errors_crc_data", "nvlink_errors_ecc_data"]),
    ]
    failures = [
        f"{gpu}.fail.nvmlDeviceGet{call}={NOT_SUPPORTED if gpu % 2 else UNKNOWN}"
        for gpu, (calls, _) in enumerate(cases)
        for call in calls
    ]
    run = watch(f"gpus={len(cases)}", *failures)

    def names():
        signals = run.signals()
        return [set(readings(signals, gpu_uuid(gpu))) for gpu in range(len(cases))]

    await_equal(names, [set(healthy_without(*missing)) for _, missing in cases])


def test_an_unsupported_call_is_dropped_and_a_failed_one_retried(watch, nvml):
    run = watch(
        f"fail.nvmlDeviceGetFanSpeed={NOT_SUPPORTED}",
        f"fail.nvmlGpmSampleGet={NOT_SUPPORTED}",
        f"fail.nvmlDeviceGetPowerUsage={UNKNOWN}",
    )
    await_readings(run, healthy_without("fan_", "power_usage", *GPM))
    nvml.set()
    await_readings(run, healthy_without("fan_", *GPM))
    assert nvml.calls("nvmlDeviceGetFanSpeed") == nvml.calls("nvmlGpmSampleGet") == 1


def test_costly_calls_grow_rarer_and_their_readings_stay(watch, nvml):
    run = watch()
    wait_for(lambda: nvml.calls("nvmlDeviceGetPowerUsage") >= 15, 60)
    assert (
        nvml.calls("nvmlDeviceGetTotalEnergyConsumption")
        < nvml.calls("nvmlDeviceGetPowerUsage") - 2
    )
    await_readings(run, HEALTHY)
    assert not run.finish().losses()


@pytest.mark.sanitized
def test_an_old_driver_gives_what_it_has(watch):
    expected = healthy_without("memory_reserved", "energy", "xid", *GPM)
    await_readings(watch(variant="old"), {**expected, "memory_used_bytes": 20 * GIB + 512 * MIB})


@pytest.mark.parametrize(
    ("settings", "missing", "changed"),
    [
        (["shared_memory=1"], ["memory_total", "memory_used", "memory_free", "memory_res"], {}),
        (
            [f"fail.nvmlDeviceGetMemoryInfo{version}={NOT_SUPPORTED}" for version in ("", "_v2")],
            ["memory_total", "memory_used", "memory_free", "memory_res"],
            {},
        ),
        (
            [f"fail.nvmlDeviceGetSamples={NOT_SUPPORTED}"],
            [],
            {"utilization_percent": 88, "memory_utilization_percent": 44},
        ),
        (["links=0"], ["nvlink"], {}),
        (
            ["no_link_sum=1", "no_common_speed=1", "no_error_fields=1"],
            [],
            {"nvlink_speed_mbps": 25000},
        ),
        (
            ["nvlink5=1"],
            ["nvlink_errors"],
            {"nvlink_errors_recovery": 7 * LINK_UNITS, "nvlink_errors_recovery_failed": 1},
        ),
        (["gpm_nan=2", "gpm_failed=3"], ["sm_"], {}),
    ],
    ids=[
        "zero memory",
        "no memory",
        "no samples",
        "no links",
        "link by link",
        "NVLink 5",
        "bad GPM values",
    ],
)
def test_a_gpu_that_lacks_something(watch, settings, missing, changed):
    await_readings(watch(*settings), {**healthy_without(*missing), **changed})


def test_gpm_can_be_left_alone(watch, nvml):
    run = watch(options=["--no-gpm"])
    await_rounds(nvml, 2)
    await_readings(run, healthy_without(*GPM))
    assert nvml.calls("nvmlGpmSampleGet") == 0


def test_link_counters_follow_the_driver_through_a_reset(watch, nvml):
    name = "gpu_nvlink_throughput_data_tx_kibibytes"
    run = watch()
    await_equal(lambda: run.signals().number(name), 1000 * LINK_UNITS)
    nvml.set("links_reset=1")
    await_equal(lambda: run.signals().number(name), LINK_UNITS)


@pytest.mark.sanitized
def test_xids_are_counted_by_gpu_and_code(watch, nvml):
    run = watch("gpus=2", "xids=0:31")
    run.signals_when(lambda s: s.number("gpu_xid_critical_errors") == 1)
    nvml.set("gpus=2", "xids=0:31 0:31 0:79")
    signals = run.signals_when(lambda s: s.number("gpu_xid_critical_errors") == 3)
    assert signals.number("gpu_xid_errors", {"device.uuid": gpu_uuid(0)}, xid=31) == 2
    assert signals.number("gpu_xid_errors", {"device.uuid": gpu_uuid(0)}, xid=79) == 1
    assert signals.number("gpu_xid_critical_errors", {"device.uuid": gpu_uuid(1)}) == 0
    events = [error for error in signals["errors"] if error["message"].startswith("XID")]
    assert [event["message"] for event in events] == [f"XID error {n}" for n in (31, 31, 79)]
    assert events[0]["tags"]["device.uuid"] == gpu_uuid(0)


def test_an_xid_just_before_the_end_is_saved(watch, nvml):
    run = watch()
    run.signals_when(lambda s: s.number("gpu_xid_critical_errors") == 0)
    waits = nvml.calls("nvmlEventSetWait_v2")
    nvml.set("xids=0:48 0:48 0:48")
    wait_for(lambda: nvml.calls("nvmlEventSetWait_v2") >= waits + 3)
    assert run.finish().number("gpu_xid_errors", xid=48) >= 2


@pytest.mark.parametrize("refusal", [NOT_SUPPORTED, UNKNOWN])
def test_a_gpu_that_refuses_xid_events_shows_no_count(watch, refusal):
    run = watch("gpus=3", f"1.fail.nvmlDeviceRegisterEvents={refusal}", "xids=0:13 1:13 2:13")
    signals = run.signals_when(lambda s: s.number("gpu_xid_critical_errors") == 2)
    counted = [m["tags"]["device.uuid"] for m in signals.series("gpu_xid_critical_errors")]
    assert counted == [gpu_uuid(0), gpu_uuid(2)]


def test_a_failing_xid_wait_does_not_spin(watch, nvml):
    began = time.monotonic()
    watch(f"fail.nvmlEventSetWait_v2={UNKNOWN}")
    await_rounds(nvml, 1)
    assert 1 <= nvml.calls("nvmlEventSetWait_v2") <= 10 * (time.monotonic() - began)


def test_a_stuck_call_withholds_the_gauges_but_not_xids(watch, nvml):
    run = watch()
    await_readings(run, HEALTHY)
    nvml.set("hang.nvmlDeviceGetPowerUsage=1")
    stuck = await_message(run, "has not returned")
    assert not [m for m in stuck["metrics"] if m["type"] == "gauge" and m["name"][:4] == "gpu_"]
    assert stuck.number("gpu_pcie_replay_counter") == 7
    nvml.set("hang.nvmlDeviceGetPowerUsage=1", "xids=0:79")
    await_message(run, "XID error 79")
    nvml.set("xids=0:79")
    await_readings(run, {**HEALTHY, "xid_critical_errors": 1, "xid_errors": 1})


def test_xids_show_though_the_first_round_never_ends(watch):
    run = watch("gpus=2", "hang.nvmlDeviceGetPowerUsage=1", "xids=1:79")
    assert await_message(run, "XID error 79").number("gpu_xid_errors", xid=79) == 1


@pytest.mark.sanitized
@pytest.mark.parametrize("call", ["nvmlInit_v2", "nvmlDeviceGetPowerUsage"])
def test_a_stuck_call_holds_up_neither_http_nor_exit(watch, nvml, call):
    run = watch(f"hang.{call}=1")
    wait_for(lambda: nvml.calls(call))
    assert run.signals().number("gpu_power_usage_watts") is None
    assert run.finish()["run"]["finished"]


@pytest.mark.skipif(bool(ctypes.util.find_library("nvidia-ml")), reason="this machine has NVML")
def test_without_a_driver_the_errors_say_how_to_get_it(launch):
    run = launch(*IDLE)
    assert devices(await_message(run, "NVIDIA's driver was not found")) == []
    run.finish()


@pytest.mark.parametrize(
    ("variant", "setting", "advice"),
    [("ancient", "", "NVML has no nvmlInit_v2. Upgrade"), ("", "gpus=0", "NVML shows no GPU")],
)
def test_a_useless_nvml_is_reported(watch, variant, setting, advice):
    assert devices(await_message(watch(setting, variant=variant), advice)) == []


@pytest.mark.sanitized
def test_nvml_that_starts_late_is_picked_up(watch, nvml):
    run = watch(f"fail.nvmlInit_v2={VERSION_MISMATCH}")
    wait_for(lambda: nvml.calls("nvmlInit_v2") >= 2)
    assert sum("reboot" in message for message in await_message(run, "reboot").messages()) == 1
    nvml.set()
    assert not any("reboot" in message for message in run.signals_when(devices).messages())


def test_calls_that_begin_to_fail_are_reported_but_not_those_that_always_did(watch, nvml):
    always = f"0.fail.nvmlDeviceGetTemperature={UNKNOWN}"
    run = watch("gpus=2", always)
    run.signals_when(devices)
    nvml.set("gpus=2", always, f"1.fail.nvmlDeviceGetPowerUsage={UNKNOWN}")
    signals = await_message(run, f"{gpu_uuid(1)} began to fail some NVML calls")
    assert not any(gpu_uuid(0) in message for message in signals.messages())


def test_the_newest_architecture_and_reasons_have_names(watch):
    signals = watch("architecture=13").signals_when(devices)
    assert signals.resources("device")[0]["attributes"]["architecture"] == "Rubin"
    hot = Document().process([frame("k", 1, 1000)]).gpu(reasons=0x640)
    assert "hardware thermal, board limit, reliability" in hot.report()["findings"][0]["evidence"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("failure", "news"), [(GPU_IS_LOST, "has fallen off the bus"), (UNKNOWN, "stopped answering")]
)
def test_a_lost_gpu_loses_its_gauges_and_is_no_longer_seen(watch, nvml, failure, news):
    run = watch("gpus=2")
    await_readings(run, HEALTHY)
    nvml.set("gpus=2", f"1.fail.device={failure}")
    await_message(run, f"{gpu_uuid(1)} {news}")

    def lag(signals):
        healthy, lost = signals.resources("device")
        return healthy["last_seen_ts"] - lost["last_seen_ts"]

    signals = run.signals_when(lambda s: lag(s) >= 2)
    left = [m for m in signals["metrics"] if m["tags"].get("device.uuid") == gpu_uuid(1)]
    assert {metric["type"] for metric in left} == {"counter"}
    assert readings(signals).keys() == HEALTHY.keys()


@pytest.mark.parametrize(
    ("env", "setting", "shown"),
    [
        ({}, f"1.fail.device={NO_PERMISSION}", [0, 2]),
        ({"CUDA_VISIBLE_DEVICES": "2,0,7,1"}, "", [2, 0]),
        ({"CUDA_VISIBLE_DEVICES": "GPU-1111"}, "", [1]),
        ({"CUDA_VISIBLE_DEVICES": "2,1", "LOCAL_RANK": "1"}, "", [1]),
        ({"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "0.name=Slow", [1]),
        ({"CUDA_VISIBLE_DEVICES": f"{gpu_uuid(2)},1"}, "0.name=Slow", [2]),
        ({"CUDA_VISIBLE_DEVICES": f"{gpu_uuid(2)},GPU-1"}, "", [2]),
    ],
)
def test_without_cuda_the_visible_gpus_are_shown(watch, env, setting, shown):
    run = watch("gpus=3", setting, env=env)
    assert devices(run.signals_when(devices)) == [gpu_uuid(index) for index in shown]


def test_an_empty_list_of_visible_gpus_shows_none(watch):
    run = watch(env={"CUDA_VISIBLE_DEVICES": ""})
    later = run.signals_when(lambda s: s["payload_ns"] - s["start_ns"] > 2e9)
    assert devices(later) == devices(run.finish()) == []


def test_a_visible_slice_is_opened_once(watch, nvml):
    run = watch("slices=2", env={"CUDA_VISIBLE_DEVICES": mig_uuid(1)})
    await_rounds(nvml, 3)
    assert devices(run.signals()) == [mig_uuid(1)]
    assert nvml.calls("nvmlDeviceGetName") == 2


@pytest.fixture
def use(launch, nvml, build):
    """Starts a CUDA program, whose ordinals stand for `gpus`."""

    def start(gpus, *lines):
        env = {**nvml.environment(), **fake_cuda.environment(build), "FAKE_CUDA_GPUS": gpus}
        return launch(fake_cuda.program(build), *lines, env=env)

    return start


@pytest.mark.sanitized
def test_the_visible_gpus_give_way_to_those_in_use(use, nvml):
    nvml.set("gpus=3", "xids=2:31")
    run = use("2,1,0")
    run.signals_when(lambda s: len(devices(s)) == 3)
    run.send("kernel add device=0")
    signals = run.signals_when(lambda s: devices(s) == [gpu_uuid(2)])
    assert readings(signals, gpu_uuid(2))["temperature_celsius"] == 63
    assert readings(signals, gpu_uuid(2))["xid_errors"] == 1
    assert readings(signals, gpu_uuid(0)) == readings(signals, gpu_uuid(1)) == {}
    run.send("kernel add device=2")
    run.signals_when(lambda s: set(devices(s)) == {gpu_uuid(2), gpu_uuid(0)})
    run.finish()


def test_two_workers_that_each_call_their_gpu_0(use, nvml):
    nvml.set("gpus=4")
    workers = [f"setenv FAKE_CUDA_GPUS {gpu} ; spawn 1 {{ kernel add }}" for gpu in (3, 1)]
    run = use("0", *workers)
    await_equal(lambda: set(devices(run.signals())), {gpu_uuid(3), gpu_uuid(1)})


def test_a_slice_shows_its_own_memory_and_none_of_the_cards_readings(use, nvml):
    nvml.set("slices=3")
    run = use("0:2", "kernel add")
    memory = {"total": 10 * GIB, "used": 3 * GIB, "reserved": 512 * MIB, "free": 6656 * MIB}
    await_readings(run, {f"memory_{k}_bytes": size for k, size in memory.items()}, mig_uuid(2))
    assert devices(run.signals()) == [mig_uuid(2)]
    assert readings(run.signals()) == {"xid_critical_errors": 0}


def test_a_used_gpu_that_nvml_does_not_show_is_reported(use):
    assert devices(await_message(use("1", "kernel add"), f"NVML does not show {gpu_uuid(1)}")) == []


def test_so_is_one_among_others_that_it_shows(use):
    run = use("0,1", "kernel add ; kernel add device=1")
    assert devices(await_message(run, f"NVML does not show {gpu_uuid(1)}")) == [gpu_uuid(0)]


@pytest.mark.sanitized
def test_process_memory_shows_only_where_the_pids_are_ours(use, nvml):
    run = use("0", "kernel add ; pid")
    (pid,) = wait_for(lambda: fake_cuda.printed_pids(run))
    no_such_pid = 1 << 23

    def shares():
        signals = run.signals_when(lambda s: s.number("gpu_memory_used_bytes"))
        series = signals.series("gpu_process_memory_used_bytes", {"device.uuid": gpu_uuid(0)})
        return {int(m["tags"]["process.pid"]): m["stats"]["value"] for m in series}

    for doubtful in (f"{pid}:5 {no_such_pid}:6", f"{pid}:-1", f"{pid}:5 {pid}:6"):
        nvml.set(f"processes={os.getpid()}:1 {pid}:{GIB}")
        await_equal(shares, {pid: GIB})
        nvml.set(f"processes={doubtful}")
        await_equal(shares, {})
    nvml.set(f"processes={os.getpid()}:1", f"mps_processes={pid}:{MIB}")
    await_equal(shares, {pid: MIB})
    run.finish()
