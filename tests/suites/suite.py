"""Runs the cases of a suite that others wrote, and compares their results with the expected ones.

SUITE.expected has a line "case | result | reason" for each case that does not pass. The cases run under
RVX_VERIFY=1 unless that variable is set, and one with an unexplained difference has the result "differs".
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

BUILD = Path(os.environ.get("RVX_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
SECONDS_PER_CASE = 3600
UNEXPLAINED_DIFFERENCE = re.compile(r"pocl-rvx: verify: kernel `.*`: unexplained")

Command = Sequence[Union[str, Path]]
Finished = subprocess.CompletedProcess[str]


@dataclass
class Outcome:
    result: str  # pass, fail, skip, differs, crash or timeout
    output: str


@dataclass
class Case:
    name: str
    run: Callable[[], Outcome]


def run_on_device(command: Command, judge: Callable[[Finished], str], folder: Optional[Path] = None,
                  environment: Optional[dict[str, str]] = None) -> Outcome:
    variables = {"RVX_VERIFY": "1", **os.environ, "OCL_ICD_VENDORS": str(BUILD / "etc/OpenCL/vendors"),
                 **(environment or {})}
    try:
        finished = subprocess.run(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True,
                                  text=True, errors="replace", timeout=SECONDS_PER_CASE)
    except subprocess.TimeoutExpired:
        return Outcome("timeout", "")
    output = finished.stdout + finished.stderr
    if finished.returncode < 0:
        return Outcome("crash", output)
    return Outcome("differs" if UNEXPLAINED_DIFFERENCE.search(output) else judge(finished), output)


def expected_results(suite: str) -> dict[str, str]:
    path = Path(__file__).with_name(f"{suite}.expected")
    lines = path.read_text().splitlines() if path.exists() else []
    rows = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    return {name: result for name, result, _reason in rows}


def main(suite: str, cases: list[Case], quick: list[str]) -> None:
    parser = argparse.ArgumentParser(description=f"Runs {suite} on the rvx device.")
    parser.add_argument("pattern", nargs="?", default="", help="run only the cases whose names match")
    parser.add_argument("--quick", action="store_true", help="run only a small sample")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run at once")
    options = parser.parse_args()

    expected = expected_results(suite)
    if unknown := {*expected, *quick} - {case.name for case in cases}:
        sys.exit(f"{suite} has no case named {', '.join(sorted(unknown))}")
    chosen = [case for case in cases if re.search(options.pattern, case.name)
              and (case.name in quick or not options.quick)]
    if not chosen:
        sys.exit(f"no case of {suite} matches {options.pattern}")

    def run(case: Case) -> tuple[str, bool]:
        start = time.monotonic()
        outcome = case.run()
        wanted = expected.get(case.name, "pass")
        report = f"{outcome.result} {case.name} ({time.monotonic() - start:.1f} s)"
        if outcome.result != wanted:
            report += f"\n    UNEXPECTED: not {wanted}\n    " + "\n    ".join(outcome.output.splitlines()[-30:])
        print(report, flush=True)
        return outcome.result, outcome.result != wanted

    with ThreadPoolExecutor(options.jobs) as pool:
        results, surprises = zip(*pool.map(run, chosen))
    counts = ", ".join(f"{count} {result}" for result, count in Counter(results).most_common())
    print(f"{suite}: {counts}; {sum(surprises)} unexpected")
    sys.exit(any(surprises))
