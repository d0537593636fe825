#!/usr/bin/python3
"""Runs one of Debian's OpenCL applications on a tiny input, and checks its result. docs/applications.md has the switches.

Usage: rvx run -- applications.py NAME

Each runs with a home of its own, so that neither the user's settings nor its own caches count. The results are compared
with those of the same application on the host, or with what the input was made from.
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

import numpy as np

WIDTH, HEIGHT = 64, 48
Pixels = np.ndarray[Any, Any]


def call(*command: str, **variables: str) -> str:
    """Returns the output of a command that must succeed. Its stderr, where the driver reports, is ours."""
    done = subprocess.run(command, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True, errors="replace", check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def expect_close(what: str, found: Pixels, expected: Pixels, tolerance: float) -> None:
    if found.shape != expected.shape or np.ptp(expected) <= 4 * tolerance:
        sys.exit(f"{what}: the shapes are {found.shape} and {expected.shape}, or the host's result is flat")
    if not (error := np.abs(found.astype(float) - expected).max()) <= tolerance:
        sys.exit(f"{what} differs from the host's by {error}, and {tolerance} is allowed")


def picture(width: int = WIDTH, height: int = HEIGHT, shift: int = 0) -> Pixels:
    """Smooth colours, hard edges and some noise, as 8-bit RGB. `shift` moves it sideways."""
    y, x = np.mgrid[:height, shift:shift + width]
    squares = (x // 8 + y // 8) % 2
    colours = np.stack([120 + 70 * np.sin(x / 5), 120 + 70 * np.cos(y / 7 + x / 11), 60 + 120 * squares], -1)
    return np.asarray(colours + np.random.default_rng(1).integers(0, 8, colours.shape), np.uint8)


def write_ppm(name: str, pixels: Pixels) -> None:
    Path(name).write_bytes(f"P6\n{pixels.shape[1]} {pixels.shape[0]}\n255\n".encode() + pixels.tobytes())


def ffmpeg(*arguments: str) -> None:
    call("ffmpeg", "-nostdin", "-y", "-loglevel", "error", *arguments)


def decode(name: str, pixel_format: str) -> Pixels:
    ffmpeg("-i", name, "-f", "rawvideo", "-pix_fmt", pixel_format, "decoded")
    return np.fromfile("decoded", np.uint8)


def run_opencv() -> None:
    call(sys.executable, "-B", str(Path(__file__).resolve().with_name("opencv_calls.py")), "calls")


def run_hashcat() -> None:
    word = "rvx"
    digest = hashlib.md5(word.encode()).hexdigest()
    # The three sizes take the place of its search for the fastest ones, and need --force.
    output = call("hashcat", "--quiet", "--potfile-disable", "--hash-type", "0", "--attack-mode", "3", "--force",
                  "--kernel-accel", "1", "--kernel-loops", "32", "--kernel-threads", "32", digest, "?l?l?l")
    if f"{digest}:{word}" not in output:
        sys.exit(f"hashcat did not find the word:\n{output}")


def run_x264() -> None:
    size, frames = 64, 4
    luma = [picture(size, size, 2 * frame)[..., 1] for frame in range(frames)]
    video = np.concatenate([np.append(each, np.full(size * size // 2, 128, np.uint8)) for each in luma])
    video.tofile("in.yuv")
    encoder = ["x264", "--log-level", "warning", "--no-progress", "--threads", "1", "--crf", "18",
               "--input-res", f"{size}x{size}"]
    call(*encoder, "--output", "host.264", "in.yuv")
    call(*encoder, "--opencl", "--output", "device.264", "in.yuv")
    # The device only looks ahead. If it did that badly, the stream would be larger or further from the input.
    host, device = (np.sqrt(np.mean((decode(name, "yuv420p").astype(float) - video) ** 2))
                    for name in ("host.264", "device.264"))
    growth = Path("device.264").stat().st_size / Path("host.264").stat().st_size
    if device > 1.2 * host or growth > 1.2:
        sys.exit(f"x264's error is {device} with the device and {host} without, in {growth} times the bytes")


def run_darktable() -> None:
    write_ppm("in.ppm", picture())
    # With a time for the host and one for the default device, it leaves out its benchmark on a million pixels.
    settings = ["opencl=TRUE", "opencl_checksum=OFF", "dt_cpubenchmark=1",
                "cldevice_v4_rvxrv64gcv=0 250 0 16 16 128 0 0 1 0"]
    for name, options in ("host.png", ["--disable-opencl"]), ("device.png", ["-d", "opencl", "-d", "perf"]):
        log = call("darktable-cli", "in.ppm", name, "--width", str(WIDTH // 2), "--core", *options,
                   *(word for setting in settings for word in ("--conf", setting)))
    if not re.search("processed `.*' on GPU", log) or re.search("fall(ing|s) back", log):
        sys.exit(f"darktable did not stay on the device:\n{log}")
    expect_close("darktable", decode("device.png", "rgb24"), decode("host.png", "rgb24"), 2)


def run_gegl() -> None:
    write_ppm("in.ppm", picture())
    operations = ["gegl:brightness-contrast", "contrast=1.2", "gegl:invert-linear", "gegl:box-blur", "radius=2",
                  "gegl:color-temperature", "intended-temperature=8000"]
    for name, uses_device in ("host.png", "no"), ("device.png", "yes"):
        call("gegl", "in.ppm", "-o", name, "--", *operations, GEGL_USE_OPENCL=uses_device)
    expect_close("GEGL", decode("device.png", "rgb24"), decode("host.png", "rgb24"), 1)


# For each filter on the device: its twin on the host, and by how many levels they may differ inside the border.
FILTERS = {"avgblur_opencl=2": ("avgblur=2", 1), "sobel_opencl": ("sobel", 1), "erosion_opencl": ("erosion", 0),
           "transpose_opencl": ("transpose", 0), "unsharp_opencl=3:3:1": ("unsharp=3:3:1", 3)}


def run_ffmpeg() -> None:
    size, border = 48, 3
    write_ppm("in.ppm", picture(size, size))

    def luma(graph: str, *options: str) -> Pixels:
        ffmpeg(*options, "-i", "in.ppm", "-vf", f"format=yuv420p,{graph},format=yuv420p", "-f", "rawvideo", "out")
        return np.fromfile("out", np.uint8, size * size).reshape(size, size)[border:-border, border:-border]

    for on_device, (on_host, tolerance) in FILTERS.items():
        found = luma(f"hwupload,{on_device},hwdownload", "-init_hw_device", "opencl=rvx", "-filter_hw_device", "rvx")
        expect_close(on_device, found, luma(on_host), tolerance)


APPLICATIONS: dict[str, Callable[[], None]] = {
    "opencv": run_opencv, "hashcat": run_hashcat, "x264": run_x264, "darktable": run_darktable, "gegl": run_gegl,
    "ffmpeg": run_ffmpeg}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in APPLICATIONS:
        sys.exit(f"name one of {', '.join(APPLICATIONS)}")
    # The compiler's cache stays where it is.
    os.environ.setdefault("POCL_CACHE_DIR", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
    with tempfile.TemporaryDirectory(prefix="rvx-application-") as home:
        os.chdir(home)
        os.environ.update({"RVX_DEVICE_TYPE": "gpu", "HOME": home},
                          **{f"XDG_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "DATA")})
        APPLICATIONS[sys.argv[1]]()


if __name__ == "__main__":
    main()
