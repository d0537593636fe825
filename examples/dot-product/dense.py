#!/usr/bin/python3
"""Runs the kernels of dense.cl and checks them against numpy: rvx prof --device device.toml -- ./dense.py"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

ROWS, DEPTH, WIDTH = 32, 256, 256


def main() -> int:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, Path(__file__).with_name("dense.cl").read_text()).build()

    random = np.random.default_rng(1)
    data = random.integers(-128, 128, (ROWS, DEPTH), np.int8)
    weights = random.integers(-128, 128, (DEPTH, WIDTH), np.int8)
    expected = np.clip((data.astype(np.int32) @ weights.astype(np.int32)) >> 10, 0, 127)
    packed = np.ascontiguousarray(weights.reshape(DEPTH // 4, 4, WIDTH).transpose(0, 2, 1))

    wrong = 0
    for kernel in program.all_kernels():
        out = np.zeros((ROWS, WIDTH), np.int8)
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (data, packed, out)]
        kernel(queue, (WIDTH, ROWS), None, *buffers, np.int32(DEPTH), np.int32(WIDTH))
        cl.enqueue_copy(queue, out, buffers[2])
        is_right = np.array_equal(out, expected)
        print(f"{kernel.function_name}: {'ok' if is_right else 'WRONG'}")
        wrong += not is_right
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
