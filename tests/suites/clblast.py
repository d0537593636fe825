#!/usr/bin/python3
"""CLBlast's test programs, which compare each routine in every precision with the host's BLAS."""

import re
from functools import partial

import suite

ROUTINES = ["axpy", "dot", "gemv", "gemm"]


def judge(finished: suite.Finished) -> str:
    def total(verdict: str) -> int:
        return sum(map(int, re.findall(rf"(\d+) test\(s\) {verdict}", finished.stdout)))

    # A kernel that does not build counts as skipped, and is shown as a coloured backslash.
    build_errors = re.search(r"\\\x1b\[0m(?! ->)", finished.stdout)
    return "pass" if finished.returncode == 0 and total("passed") and not total("failed") and not build_errors else "fail"


if __name__ == "__main__":
    cases = [suite.Case(name, partial(suite.run_on_device, [f"clblast_test_x{name}"], judge)) for name in ROUTINES]
    suite.main("clblast", cases, ["axpy"])
