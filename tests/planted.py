"""What the views must say of the runs of gpu/programs/planted.py, fresh or kept in fixtures/."""

import json
import subprocess

from harness import BUILD

FINDINGS = {
    "healthy": [],
    "healthy-again": [],
    "tiny": ["launch_bound"],
    "pageable": ["pageable_copies"],
    "sleep": ["idle_gaps"],
    "slower": [],
}


def view(*words, status=0):
    command = [BUILD / "bin/graphsignal", *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr
    return json.loads(done.stdout)


def findings(folder):
    reports = {case: view("report", folder / f"{case}.json") for case in FINDINGS}
    return {case: [f["id"] for f in report["findings"]] for case, report in reports.items()}


def changed_kernels(folder, case, status):
    """By how much each kernel has changed from the healthy run, where that is beyond noise."""
    runs = [folder / "healthy.json", folder / f"{case}.json"]
    diff = view("diff", *runs, "--fail-above", "5", status=status)
    return {row["name"]: row["change"] for row in diff["kernels"] if row["beyond_noise"]}


def graph_times(folder):
    """The mean time of each graph or variant of one, by its number of replays."""
    graphs = view("report", folder / "batches.json")["graphs"]
    rows = [row for graph in graphs for row in graph.get("variants") or [graph]]
    return {row["calls"]: row["mean_ns"] for row in rows}


def check_faults(folder):
    assert findings(folder) == FINDINGS
    assert changed_kernels(folder, "healthy-again", status=0) == {}
    ((name, change),) = changed_kernels(folder, "slower", status=1).items()
    assert "spin_kernel" in name
    assert 0.15 < change < 0.25
