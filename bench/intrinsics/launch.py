"""Runs the bitcode of kernels.c on the workloads' inputs, and checks it as they are checked."""

import argparse
import sys
from pathlib import Path

import hard
import harness
import numpy as np
import pyopencl as cl
import workloads


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bitcode", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--repeats", type=int, default=0)
    options = parser.parse_args()
    device = cl.get_platforms()[0].get_devices()[0]
    queue = cl.CommandQueue(cl.Context([device]))
    program = cl.Program(queue.context, [device], [options.bitcode.read_bytes()]).build()
    for name in options.names:
        launch = getattr(workloads if hasattr(workloads, name) else hard, name)(np.random.default_rng(1))
        launch.args += map(np.int32, launch.global_size)
        launch.global_size = launch.local_size = (1,)
        if not harness.measure(queue, cl.Kernel(program, name), launch, options.repeats)["correct"]:
            print(f"{name} is wrong")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
