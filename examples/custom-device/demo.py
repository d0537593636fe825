#!/usr/bin/python3
"""Calls the built-ins of device.toml: rvx run --device device.toml -- ./demo.py"""

from pathlib import Path

import numpy as np
import pyopencl as cl


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    print("device:", context.devices[0].name)

    numbers, activations = np.zeros(3, np.uint64), np.zeros(4, np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, size) for size in (numbers.nbytes, activations.nbytes)]
    program = cl.Program(context, Path(__file__).with_name("demo.cl").read_text()).build()
    program.demo(queue, (1,), None, *buffers)
    cl.enqueue_copy(queue, numbers, buffers[0])
    cl.enqueue_copy(queue, activations, buffers[1])
    print(f"revision: {numbers[0]:#x}\nreversed: {numbers[1]:#018x}\nchecksum: {numbers[2]}")
    print("relu:", activations.tolist())


if __name__ == "__main__":
    main()
