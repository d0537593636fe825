#!/usr/bin/python3
"""clpeak, which has to reach its end with a figure for every measurement.

It sizes its work by the device, and needs hours for the default one. So it runs on a small device.
"""

import re
from functools import partial
from pathlib import Path

import suite

# Each part's option, and the figures that it prints.
PARTS = {"global-bandwidth": 5, "compute-sp": 5, "compute-dp": 5, "compute-integer": 5, "compute-intfast": 5,
         "transfer-bandwidth": 8, "kernel-latency": 1}
HALF_PRECISION_FIGURES = 5  # a part without an option of its own


def judge(figures: int, finished: suite.Finished) -> str:
    results = finished.stdout.partition("Clock frequency")[2].partition("\n")[2]
    complete = len(re.findall(r": \d+\.\d+", results)) == figures and "skipped" not in results.lower()
    return "pass" if finished.returncode == 0 and complete else "fail"


def case(name: str, figures: int, **settings: str) -> suite.Case:
    environment = {"RVX_DEVICE": str(Path(__file__).with_name("clpeak.toml")), **settings}
    return suite.Case(name, partial(suite.run_on_device, ["clpeak", f"--{name}"], partial(judge, figures),
                                    environment=environment))


if __name__ == "__main__":
    whole = case("all-tests", sum(PARTS.values()) + HALF_PRECISION_FIGURES)
    # This repeats one launch thousands of times, and verifying each would take most of the quick tests' time.
    sample = case("kernel-latency", PARTS["kernel-latency"], RVX_VERIFY="0")
    suite.main("clpeak", [sample, whole], ["kernel-latency"])
