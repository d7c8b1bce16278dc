import subprocess
import sys
import time

import pytest

MIB = 1 << 20

# metric: nvidia-smi's field, what turns that into our unit, and how far two readings may differ.
FIELDS = {
    "gpu_utilization_percent": ("utilization.gpu", 1, 10),
    "gpu_memory_utilization_percent": ("utilization.memory", 1, 10),
    "gpu_memory_used_bytes": ("memory.used", MIB, 2 * MIB),
    "gpu_memory_free_bytes": ("memory.free", MIB, 2 * MIB),
    "gpu_memory_total_bytes": ("memory.total", MIB, MIB),
    "gpu_memory_reserved_bytes": ("memory.reserved", MIB, MIB),
    "gpu_temperature_celsius": ("temperature.gpu", 1, 3),
    "gpu_power_usage_watts": ("power.draw", 1, 40),
    "gpu_power_management_limit_watts": ("power.limit", 1, 0),
    "gpu_clock_sm_megahertz": ("clocks.sm", 1, 200),
    "gpu_clock_mem_megahertz": ("clocks.mem", 1, 0),
    "gpu_max_clock_sm_megahertz": ("clocks.max.sm", 1, 0),
    "gpu_pcie_link_generation": ("pcie.link.gen.current", 1, 0),
    "gpu_pcie_link_width": ("pcie.link.width.current", 1, 0),
    "gpu_fan_speed_percent": ("fan.speed", 1, 5),
    "gpu_ecc_errors_corrected_aggregate": ("ecc.errors.corrected.aggregate.total", 1, 0),
}


def nvidia_smi(uuid, fields):
    query = ["--query-gpu=" + ",".join(fields), "--format=csv,noheader,nounits"]
    return (
        subprocess.check_output(["nvidia-smi", "-i", uuid, *query], text=True).strip().split(", ")
    )


@pytest.mark.alone
def test_gpu_metrics_agree_with_nvidia_smi(launch, program):
    pytest.importorskip("torch")
    run = launch(sys.executable, program("steady_load.py"))
    run.await_output("ready", seconds=120)
    time.sleep(14)  # Utilization is a mean over 10 s, and up to 3 s old.
    signals = run.signals()
    (device,) = signals.resources("device")
    uuid = device["tags"]["device.uuid"]
    theirs = nvidia_smi(uuid, [field for field, _, _ in FIELDS.values()])
    run.finish()

    print(f"\n{device['attributes']}")
    for metric in signals["metrics"]:
        if metric["name"].startswith("gpu_"):
            smi = dict(zip(FIELDS, theirs, strict=True)).get(metric["name"], "")
            print(f"{metric['name']:48}{signals.number(metric['name']):>20.1f} {smi:>10}")
    for (name, (_, unit, slack)), text in zip(FIELDS.items(), theirs, strict=True):
        expected = None if "N/A" in text else pytest.approx(float(text) * unit, abs=slack)
        assert signals.number(name) == expected, name
    assert nvidia_smi(uuid, ["name", "pci.bus_id", "compute_cap"]) == [
        device["attributes"]["device.name"],
        device["tags"]["device.bus_id"],
        device["attributes"]["compute_capability"],
    ]
    assert signals.number("gpu_xid_critical_errors") == 0
    if float(device["attributes"]["compute_capability"]) >= 9:
        assert signals.number("gpu_sm_activity_percent") > 80
        assert signals.number("gpu_tensor_activity_percent") > 50
    assert signals.number("gpu_process_memory_used_bytes") in (
        None,
        pytest.approx(signals.number("gpu_memory_used_bytes"), rel=0.05),
    )
