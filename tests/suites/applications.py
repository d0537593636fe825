#!/usr/bin/python3
"""Debian's OpenCL applications. bench/applications runs each and checks its result; this checks the device's part."""

import re
import sys
from functools import partial
from pathlib import Path

import suite

RUNNER = Path(__file__).resolve().parents[2] / "bench/applications/applications.py"
# Most of them fall back to the host in silence. So each must have loaded these kernels, and had its launches verified.
KERNELS = {
    "opencv": ["RGB2Gray", "pyrDown", "pyrUp", "medianFilter3", "integral_sum_cols", "calculate_histogram", "KF"],
    "hashcat": ["m00000_sxx"],
    "x264": ["downscale_hpel", "mb_intra_cost_satd_8x8", "hierarchical_motion", "subpel_refine", "mode_selection"],
    "darktable": ["colorin", "colorout"],
    "gegl": ["gegl_brightness_contrast", "gegl_color_temperature", "kernel_blur_hor"],
    "ffmpeg": ["avgblur_horiz", "sobel_global", "erosion_global", "transpose", "unsharp_local"],
}


def judge(kernels: list[str], finished: suite.Finished) -> str:
    loaded = re.findall(r"loaded kernel `(\w+)`", finished.stderr)
    verified = sum(map(int, re.findall(r"verify: (\d+) launch", finished.stderr)))
    has_run = all(any(name.startswith(kernel) for name in loaded) for kernel in kernels) and verified >= len(kernels)
    has_failed = re.search(r"^rvx: \d+ launch(es)?: kernel `[^`]*` (?!differs)", finished.stderr, re.MULTILINE)
    return "pass" if finished.returncode == 0 and has_run and not has_failed else "fail"


if __name__ == "__main__":
    command = [str(suite.BUILD / "bin/rvx"), "run", "--verify", "--", sys.executable, "-B", str(RUNNER)]
    suite.main("applications", [suite.Case(name, partial(suite.run_on_device, [*command, name], partial(judge, kernels),
                                                         environment={"RVX_LOG": "info"}))
                                for name, kernels in KERNELS.items()], [])
