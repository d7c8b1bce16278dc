"""Finding the workload's own CUPTI, and saying what is wrong when there is none to use."""

import shutil
import subprocess
from pathlib import Path

import pytest

import fake_cuda
from harness import BUILD

pytest_plugins = ["fake_cuda"]

PACKAGES = "env/lib/python3.12/site-packages"
UNSET = dict.fromkeys(
    [
        "GRAPHSIGNAL_CUPTI_PATH",
        "CUDA_HOME",
        "CUDA_PATH",
        "CONDA_PREFIX",
        "VIRTUAL_ENV",
        "PYTHONPATH",
    ],
    "",
)
OLD_DRIVER = {"FAKE_CUDA_DRIVER_VERSION": "12080"}


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return target


def place_cupti(folder, major):
    return place(fake_cuda.cupti(major=major), folder / f"libcupti.so.{major}")


def place_library(path):
    return place(fake_cuda.folder() / "libempty.so", path)


def chosen(run):
    saved = run.finish()
    assert saved.kernels() == {"add": 1}
    return Path(saved.resources("process")[0]["attributes"]["cupti.path"])


def assert_untraced(run, *phrases):
    saved = run.finish()
    assert run.stdout.endswith("worked\n")
    assert not saved.series("cuda_kernels_nanoseconds")
    assert saved.losses() == {}
    (message,) = [m for m in saved.messages() if "kernels are not traced" in m]
    assert all(phrase in message for phrase in phrases), message


@pytest.fixture
def system(tmp_path):
    """Variables under which the system's CUPTI is a stand-in, whatever the machine has."""
    for major in (12, 13):
        place_cupti(tmp_path / "system", major)
    return {**UNSET, "LD_LIBRARY_PATH": str(tmp_path / "system")}


@pytest.mark.parametrize(
    ("major", "loaded", "folder"),
    [
        (12, f"{PACKAGES}/nvidia/cuda_runtime/lib/libcudart.so.12", "../../cuda_cupti/lib"),
        (13, f"{PACKAGES}/nvidia/cu13/lib/libcudart.so.13", "."),
        (13, f"{PACKAGES}/jaxlib/plugin.so", "../nvidia/cu13/lib"),
        (12, f"{PACKAGES}/triton/_C/libtriton.so", "../../nvidia/cuda_cupti/lib"),
        (12, "conda/lib/libcublas.so.12", "."),
        (12, "cuda[12]/lib64/libcudart.so.12", "../extras/CUPTI/lib64"),
        (13, "cuda/targets/x86_64-linux/lib/libcudart.so.13", "../../../extras/CUPTI/lib64"),
    ],
    ids=["pip-12", "pip-13", "jax", "triton", "conda", "toolkit", "toolkit-targets"],
)
def test_the_copy_beside_the_workloads_libraries_wins(
    cuda, system, tmp_path, major, loaded, folder
):
    library = place_library(tmp_path / loaded)
    own = place_cupti((library.parent / folder).resolve(), major)
    assert chosen(cuda(f"load {library} ; kernel add", env=system)) == own


@pytest.mark.parametrize(
    ("variable", "start", "folder", "major"),
    [
        ("VIRTUAL_ENV", "env", f"{PACKAGES}/nvidia/cu13/lib", 13),
        ("VIRTUAL_ENV", "env", f"{PACKAGES}/nvidia/cuda_cupti/lib", 12),
        ("PYTHONPATH", PACKAGES, f"{PACKAGES}/nvidia/cu13/lib", 13),
        ("CONDA_PREFIX", "conda", "conda/lib", 12),
        ("CONDA_PREFIX", "conda", "conda/targets/x86_64-linux/lib", 13),
        ("CUDA_HOME", "cuda", "cuda/extras/CUPTI/lib64", 13),
        ("CUDA_PATH", "cuda", "cuda/lib64", 12),
    ],
)
def test_a_copy_in_the_environment_wins(cuda, system, tmp_path, variable, start, folder, major):
    own = place_cupti(tmp_path / folder, major)
    assert chosen(cuda("kernel add", env={**system, variable: str(tmp_path / start)})) == own


def test_a_venv_is_found_without_being_activated(launch, system, tmp_path):
    own = place_cupti(tmp_path / PACKAGES / "nvidia/cu13/lib", 13)
    python = tmp_path / "env/bin/python"
    python.parent.mkdir()
    python.symlink_to(fake_cuda.program())
    assert chosen(launch(python, "kernel add", env=system)) == own


def test_a_copy_that_is_loaded_wins_over_all(cuda, system, tmp_path):
    runtime = place_library(tmp_path / "cuda/libcudart.so.13")
    place_cupti(runtime.parent, 13)
    loaded = place_cupti(tmp_path / "bundled", 13)
    assert chosen(cuda(f"load {runtime} ; load {loaded} ; kernel add", env=system)) == loaded


def test_the_systems_copy_has_the_workloads_major_version(cuda, system, tmp_path):
    runtime = place_library(tmp_path / "app/libcudart.so.12")
    run = cuda(f"load {runtime} ; kernel add", env=system)
    assert chosen(run) == tmp_path / "system/libcupti.so.12"


@pytest.mark.parametrize(("driver", "major"), [("12080", 12), ("13000", 13), ("14000", 13)])
def test_the_systems_copy_suits_the_driver(cuda, system, tmp_path, driver, major):
    run = cuda("kernel add", env={**system, "FAKE_CUDA_DRIVER_VERSION": driver})
    assert chosen(run) == tmp_path / f"system/libcupti.so.{major}"


def test_without_cupti_the_workload_runs_and_is_told_what_to_install(cuda):
    known = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    toolkits = [*Path("/usr/local").glob("cuda*/"), Path("/opt/cuda")]
    if "libcupti.so.12" in known or any(any(t.glob("**/libcupti.so.12")) for t in toolkits):
        pytest.skip("this machine has a CUPTI 12")
    run = cuda("kernel add ; print worked", env={**UNSET, **OLD_DRIVER, "LD_LIBRARY_PATH": ""})
    assert_untraced(run, "libcupti.so.12", "pip install nvidia-cuda-cupti-cu12")


@pytest.mark.parametrize(
    ("variables", "phrase"),
    [
        ({"GRAPHSIGNAL_CUPTI_PATH": "/nowhere/libcupti.so.13"}, "did not load"),
        ({"GRAPHSIGNAL_CUPTI_PATH": str(BUILD / "fakes/cuda/libempty.so")}, "has no cupti"),
        ({"FAKE_CUPTI_VERSION": "140000"}, "API version 140000"),
        (OLD_DRIVER, "newer than the driver"),
    ],
    ids=["absent", "not-cupti", "unknown-version", "old-driver"],
)
def test_a_cupti_that_cannot_be_used_is_explained(cuda, variables, phrase):
    assert_untraced(cuda("kernel add ; print worked", env=variables), phrase)


def test_an_old_cupti_works_with_a_warning(cuda):
    saved = cuda("kernel add", major=12, env={"FAKE_CUPTI_VERSION": "22"}).finish()
    assert saved.kernels() == {"add": 1}
    assert any("older than CUDA 12.6" in message for message in saved.messages())


def test_when_the_subscriber_slot_is_taken_nothing_is_changed(cuda):
    run = cuda(f"load {fake_cuda.cupti()} ; subscribe ; kernel add ; cupti-state ; print worked")
    assert_untraced(run, "Another tool")
    assert run.stdout.startswith("cupti:\n")
