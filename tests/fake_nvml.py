"""Steers the stand-in NVML; fakes/nvml/steering.h lists its settings."""

NOT_SUPPORTED = 3
NO_PERMISSION = 4
GPU_IS_LOST = 15
VERSION_MISMATCH = 18
UNKNOWN = 999

# They choose among the GPUs, and a test must not inherit them.
CHOOSING_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "LOCAL_RANK",
    "SLURM_LOCALID",
    "NCCL_LOCAL_RANK",
    "OMPI_COMM_WORLD_LOCAL_RANK",
)


class FakeNvml:
    def __init__(self, folder, build):
        self._file = folder / "nvml"
        self._libraries = build / "fakes/nvml"
        self.set()

    def environment(self, variant=""):
        """The variants `old` and `ancient` lack symbols."""
        return {"LD_LIBRARY_PATH": str(self._libraries / variant), "FAKE_NVML": str(self._file)}

    def set(self, *lines):
        """Replaces all settings at once, also in mid-run."""
        new = self._file.with_suffix(".new")
        new.write_text("".join(f"{line}\n" for line in lines))
        new.replace(self._file)

    def calls(self, function):
        log = self._file.with_suffix(".calls")
        return log.read_text().split().count(function) if log.exists() else 0
