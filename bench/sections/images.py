"""Reads of images against the same reads of buffers."""

from common import BENCH, CORES, Report, Target, table
from cycle_counts import count

TITLE = "Images against buffers"
PLACE = 22

METHOD = """
`bench/images` sums 3 x 3 pixels of an image, and of a buffer with the same bytes and the edge handled in the kernel.
The figures are the image's `compute_cycles` over the buffer's. With a border, the image's first chunk of each row takes
indexed loads, where the buffer's takes masked ones.
"""


def ratios(core: str) -> dict[str, float]:
    kernels = count(BENCH / "images/image_reads.py", core)
    cases = [name.removesuffix("_image") for name in kernels if name.endswith("_image")]
    return {case: kernels[f"{case}_image"].compute_cycles / kernels[f"{case}_buffer"].compute_cycles for case in cases}


def measure() -> Report:
    by_core = {core: ratios(core) for core in CORES}
    rows = [[case, *(f"{each[case]:.2f}" for each in by_core.values())] for case in by_core[CORES[0]]]
    targets = [Target(f"`{core}`: an image's cycles over a buffer's, worst case", max(each.values()), 1.5, at_least=False)
               for core, each in by_core.items()]
    return Report(targets, METHOD + "\n" + table(["format and edge", *(f"`{core}`" for core in CORES)], rows))
