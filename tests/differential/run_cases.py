"""Runs generated kernels on the first OpenCL device, and prints a line of JSON with digests of each one's outputs."""

import hashlib
import json
import math
import sys
import warnings

import numpy as np
import pyopencl as cl
from expressions import INPUT_SIZE
from generator import COUNTERS, FIELD_PLANES, PLANES, PRELUDE, generate


def main(seeds):
    warnings.simplefilter("ignore", cl.CompilerWarning)
    device = cl.get_platforms()[0].get_devices()[0]
    queue = cl.CommandQueue(cl.Context([device]))

    def buffer(array):
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    rng = np.random.default_rng(1)
    inputs = [buffer(rng.integers(0, 1 << 32, INPUT_SIZE, np.uint32)),
              buffer(rng.normal(0, 10, INPUT_SIZE).astype(np.float32))]
    many_words = buffer(rng.integers(0, 1 << 32, 4 * INPUT_SIZE, np.uint32))
    cases = [generate(seed) for seed in seeds]
    options = ["-w"] + ["-DOURS", "-cl-std=CL3.0"] * device.name.startswith("rvx")
    program = cl.Program(queue.context, PRELUDE + "".join(case.source for case in cases)).build(options, cache_dir=False)
    for case in cases:
        items = math.prod(case.global_size)
        # The words past each output show a store from a lane that has no work-item.
        sizes = {"out": PLANES * items, "quads": 4 * (1 + FIELD_PLANES) * items, "own": items, "counters": COUNTERS}
        outputs = {name: np.full(size + 256, 9, np.uint32) for name, size in sizes.items()}
        buffers = [buffer(array) for array in outputs.values()]
        cl.Kernel(program, case.name)(queue, case.global_size, case.local_size, *inputs, *buffers, buffers[1], many_words,
                                      *map(np.uint32, (*case.scalars, 1)), global_offset=case.offset)
        for array, on_device in zip(outputs.values(), buffers):
            cl.enqueue_copy(queue, array, on_device)
        digests = {name: hashlib.sha256(array).hexdigest()[:16] for name, array in outputs.items()}
        print(json.dumps([case.name, digests]), flush=True)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]])
