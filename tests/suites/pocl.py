#!/usr/bin/python3
"""PoCL's own kernel, regression, runtime and workgroup tests. Each program is compiled when a case first needs it."""

import re
import shlex
import subprocess
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Optional

import suite

SOURCE = suite.BUILD / "pocl/source"
BINARY = suite.BUILD / "pocl/build"
PRELUDE = Path(__file__).with_name("any_device.h")
FOLDERS = ["kernel", "regression", "runtime", "workgroup"]
SKIPPED = 77

TWO_DEVICES = {"RVX_DEVICE": "rv64gcv,rv64gc"}
ENVIRONMENTS = {
    "runtime/test_buffer_migration": TWO_DEVICES,
    "runtime/test_buffer_ping_pong": TWO_DEVICES,
    "runtime/test_command_buffer_multi_device": TWO_DEVICES,
    # It leaves out the longs without this macro, which is PoCL's own.
    "kernel/test_printf_vectors": {"POCL_EXTRA_BUILD_FLAGS": "-Dcl_khr_int64"},
    # Its work-items count to 2^31, which QEMU does far faster in scalar code.
    "workgroup/for_with_divergent_return": {"RVX_DEVICE": "rv64gc"},
}

# Lines of expected output that hold only for PoCL's own printf and platform.
CORRECTIONS = {
    " 1.3e+15": " 1.2e+15",  # 1.25e15 is a tie, which rounds to even
    "0: Portable Computing Language": "0: Portable Computing Language (pocl-rvx)",
}

QUICK = [
    "kernel/test_printf_vectors",
    "kernel/test_frexp_modf",
    "kernel/test_sampler_address_clamp",
    "regression/assigning_a_loop_iterator_variable_to_a_private_makes_it_local",
    "runtime/test_command_buffer",
    "runtime/test_user_event",
    "workgroup/b_loop_with_two_latches",
    "workgroup/cond_barriers_in_for",
]

compiling = threading.Lock()


@cache
def compile_program(folder: str, name: str) -> Path:
    """The programs go where PoCL's build would put them, since some write files there."""
    source = next(path for path in (SOURCE / "tests" / folder).glob(f"{name}.c*") if path.suffix != ".cl")
    program = BINARY / "tests" / folder / name
    if program.exists() and program.stat().st_mtime > max(path.stat().st_mtime for path in (source, PRELUDE)):
        return program
    program.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-w", "-DCL_TARGET_OPENCL_VERSION=300", "-DCL_HPP_TARGET_OPENCL_VERSION=300"]
    flags += [f"-I{path}" for path in (BINARY, SOURCE, SOURCE / "include", SOURCE / "poclu", SOURCE / "lib/CL")]
    helpers = [BINARY / "tests" / f"{helper}.o" for helper in ("bswap", "cl_half", "misc")]
    for helper in helpers:
        if not helper.exists():
            subprocess.run(["clang-22", *flags, "-c", SOURCE / f"poclu/{helper.stem}.c", "-o", helper], check=True)
    flags += ["-include", str(PRELUDE)]
    if folder != "runtime":
        flags.append(f'-DSRCDIR="{source.parent}"')
    compiler = "clang-22" if source.suffix == ".c" else "clang++-22"
    subprocess.run([compiler, *flags, source, *helpers, "-fuse-ld=lld-22", "-lOpenCL", "-lm", "-o", program], check=True)
    return program


@dataclass
class Test:
    name: str
    folder: str
    command: list[str]
    expected_output: Optional[str]
    runs_in_source: bool

    def judge(self, finished: suite.Finished) -> str:
        output = finished.stdout + finished.stderr
        if finished.returncode == SKIPPED or "SKIP" in output:
            return "skip"
        if finished.returncode != 0 or "FAIL" in output:
            return "fail"
        if not self.expected_output:
            return "pass"
        lines = (SOURCE / "tests" / self.folder / self.expected_output).read_text().splitlines()
        wanted, printed = [CORRECTIONS.get(line, line) for line in lines], finished.stdout.splitlines()
        # These files hold the order in which PoCL's CPU device runs work-items, which OpenCL leaves open.
        if self.folder == "workgroup":
            wanted, printed = sorted(wanted), sorted(printed)
        return "pass" if printed == wanted else "fail"

    def run(self) -> suite.Outcome:
        with compiling:
            program = compile_program(self.folder, self.command[0])
        folder = SOURCE / "tests" / self.folder if self.runs_in_source else program.parent
        return suite.run_on_device([program, *self.command[1:]], self.judge, folder, ENVIRONMENTS.get(self.name))


def keyword_arguments(text: str) -> dict[str, list[str]]:
    arguments: dict[str, list[str]] = {}
    values: list[str] = []
    for word in shlex.split(text):
        if re.fullmatch("[A-Z_]+", word):
            values = arguments[word] = []
        else:
            values.append(word)
    return arguments


def cases(folder: str) -> list[suite.Case]:
    found = []
    listing = (SOURCE / "tests" / folder / "CMakeLists.txt").read_text()
    for call in re.findall(rf'^\s*add_test(?:_pocl)?\((NAME "{folder}/[^)]*)\)', listing, re.MULTILINE):
        arguments = keyword_arguments(call)
        test = Test(arguments["NAME"][0], folder, arguments["COMMAND"],
                    next(iter(arguments.get("EXPECTED_OUTPUT", [])), None),
                    arguments.get("WORKING_DIRECTORY") == ["${CMAKE_CURRENT_SOURCE_DIR}"])
        found.append(suite.Case(test.name, test.run))
    return found


if __name__ == "__main__":
    suite.main("pocl", [case for folder in FOLDERS for case in cases(folder)], QUICK)
