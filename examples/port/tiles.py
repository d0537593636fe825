#!/usr/bin/python3
"""Runs tiles.cl, or the program binary that is named, and checks it: rvx run --device acme.toml -- ./tiles.py [BINARY]"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

TILES, TILE = 64, 256


def main() -> int:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    if len(sys.argv) > 1:
        program = cl.Program(context, context.devices, [Path(sys.argv[1]).read_bytes()])
    else:
        program = cl.Program(context, Path(__file__).with_name("tiles.cl").read_text())
    words = np.arange(TILES * TILE, dtype=np.uint32).reshape(TILES, TILE)
    buffer, result = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=words), np.empty_like(words)
    program.build().reverse_tiles(queue, (words.size,), (TILE,), buffer)
    cl.enqueue_copy(queue, result, buffer)
    is_right = np.array_equal(result, words[:, ::-1])
    print(f"{context.devices[0].name}: {'ok' if is_right else 'WRONG'}")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
