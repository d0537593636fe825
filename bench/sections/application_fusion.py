"""Debian's OpenCL applications, with default settings and with RVX_FUSION=off."""

from common import BENCH, PYTHON, Command, Report, Target, profile, scratch, table

TITLE = "Fusion in applications"
PLACE = 46
BY_DEFAULT = False  # it needs the packages of `scripts/setup --full`
FOLDER = BENCH / "applications"
APPLICATIONS = ["opencv", "hashcat", "x264", "darktable", "gegl", "ffmpeg"]
WIDTH, HEIGHT, ROUNDS = 640, 480, 10
CHAIN = "OpenCV chain"

METHOD = f"""
Launches and modelled `cycles` of `rvx prof` on the default device, summed over a whole run. Each program runs under
`RVX_FUSION=off`, which learns nothing, and then twice with default settings and the same cache. The chain is
{ROUNDS} rounds of six element-wise calls on {WIDTH} × {HEIGHT} floats, each of which makes a new image; fusion was tuned
on it. The others are the [test suite's runs](applications.md), on tiny inputs. Every result is checked.
"""


def three_runs(command: Command) -> list[tuple[int, ...]]:
    """Launches and cycles without fusion, and in a first and a second run with it."""
    with scratch() as cache:
        runs = [profile(command, RVX_FUSION=mode, RVX_DEVICE_TYPE="gpu", POCL_CACHE_DIR=str(cache),
                        OPENCV_OPENCL_CACHE_ENABLE="0").values() for mode in ("off", "auto", "auto")]
    return [tuple(sum(kernel[key] for kernel in kernels) for key in ("launches", "cycles")) for kernels in runs]


def measure() -> Report:
    runs = {CHAIN: three_runs([*PYTHON, FOLDER / "opencv_calls.py", "chain", str(WIDTH), str(HEIGHT), str(ROUNDS)])}
    runs |= {name: three_runs([*PYTHON, FOLDER / "applications.py", name]) for name in APPLICATIONS}
    off, _, second = runs[CHAIN]
    worst = max(cycles / each[0][1] for each in runs.values() for _, cycles in each[1:])
    targets = [Target(f"{CHAIN}, second run: launches of `off` over its own", off[0] / second[0], 3),
               Target(f"{CHAIN}, second run: cycles of `off` over its own", off[1] / second[1], 1.5),
               Target("the worst run of all: cycles over those of `off`", worst, 1.03, at_least=False)]
    rows = [[name, *(f"{launches:,}; {cycles:,}" for launches, cycles in each)] for name, each in runs.items()]
    return Report(targets, METHOD.strip() + "\n\n" + table(["launches; cycles", "`off`", "1st run", "2nd run"], rows))
