"""The GPUs that ocloc builds for. docs/intel.md gives the sources."""

from dataclasses import dataclass

KIB = 1024
#: Instructions are counted at this width, so a wider one counts for more.
INSTRUCTION_LANES = 16


@dataclass(frozen=True)
class Product:
    name: str
    vector_engines: int
    #: The 32-bit lanes that an engine computes in a cycle.
    lanes: int
    gigahertz: float
    gigabytes_per_second: float

    @property
    def budget(self) -> float:
        """The instructions for each byte that still allow the full bandwidth."""
        rate = self.vector_engines * self.gigahertz * self.lanes / INSTRUCTION_LANES
        return rate / self.gigabytes_per_second


@dataclass(frozen=True)
class Device:
    #: Its names for ocloc, gpuprim and iga64.
    name: str
    target: str
    platform: str
    threads_per_core: int
    slm_per_core: int
    product: Product | None = None

    def count_resident_threads(self, group_threads: int, slm_bytes: int) -> int:
        groups = self.threads_per_core // group_threads
        if slm_bytes > 0:
            # A work-group's SLM is rounded up to a power of two.
            granted = max(1 << (slm_bytes - 1).bit_length(), KIB)
            groups = min(groups, self.slm_per_core // granted)
        return groups * group_threads


ARC_A770 = Product("Arc A770", 512, 8, 2.1, 560)
MAX_1550 = Product("Max 1550", 1024, 16, 1.6, 3276.8)

DEVICES = {
    device.name: device
    for device in [
        Device("skl", "gen9", "9", 56, 64 * KIB),
        Device("tgllp", "xe-lp", "12p1", 112, 128 * KIB),
        Device("acm-g10", "xe-hpg", "xehpg", 128, 128 * KIB, ARC_A770),
        Device("pvc", "xe-hpc", "xehpc", 64, 128 * KIB, MAX_1550),
    ]
}
