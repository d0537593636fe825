"""Runs reference.cl on the data of kernels.cpp, and fails on a wrong result."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

COUNT, PRIME, WIDTH, HEIGHT = 1 << 20, 1000003, 1026, 514
GROUPS, GROUP_SIZE = 8, 64


def is_right(queue: Any, name: str, real: Any) -> bool:
    source = Path(__file__).with_suffix(".cl").read_text()
    program = cl.Program(queue.context, source).build(f"-cl-std=CL3.0 -DREAL={name}")

    def upload(array: Any) -> Any:
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array.astype(real))

    def download(buffer: Any) -> Any:
        array = np.empty(buffer.size // np.dtype(real).itemsize, real)
        cl.enqueue_copy(queue, array, buffer)
        return array

    x, y, partials = upload(np.arange(COUNT) % 3), upload(np.ones(COUNT)), upload(np.zeros(GROUPS))
    cl.Kernel(program, f"axpy_{name}")(queue, (COUNT,), None, real(2), x, y)
    cl.Kernel(program, f"dot_{name}")(queue, (GROUPS * GROUP_SIZE,), (GROUP_SIZE,),
                                      x, y, np.int32(COUNT // GROUPS), partials)
    cl.Kernel(program, f"prime_axpy_{name}")(queue, (PRIME + -PRIME % 4096,), (4096,), np.int32(PRIME), real(-2), x, y)
    plane = upload(np.add.outer(np.arange(HEIGHT), np.arange(WIDTH) ** 2))
    out = upload(np.zeros((HEIGHT, WIDTH)))
    cl.Kernel(program, f"stencil_{name}")(queue, (WIDTH - 2, HEIGHT - 2), None, plane, out, np.int32(WIDTH))
    interior = download(out).reshape(HEIGHT, WIDTH)[1:-1, 1:-1]
    return bool(download(partials).sum() == COUNT // 3 * 13 and (download(y)[:PRIME] == 1).all()
                and (interior == 2).all())


def main() -> int:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    return 0 if is_right(queue, "float", np.float32) and is_right(queue, "double", np.float64) else 1


if __name__ == "__main__":
    sys.exit(main())
