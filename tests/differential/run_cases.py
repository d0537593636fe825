"""Runs generated kernels on the first OpenCL device, and prints a line of JSON with digests of each one's outputs."""

import hashlib
import json
import math
import sys
import warnings

import numpy as np
import pyopencl as cl
from generator import generate, plane_words
from inputs import COUNTERS, OUT_PLANES, PRELUDE, SETTINGS, shared_inputs


def main(seeds):
    warnings.simplefilter("ignore", cl.CompilerWarning)
    device = cl.get_platforms()[0].get_devices()[0]
    queue = cl.CommandQueue(cl.Context([device]))

    def buffer(array):
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    inputs = [buffer(array) for array in shared_inputs()]
    cases = [generate(seed) for seed in seeds]
    options = ["-w"] + ["-DOURS", "-cl-std=CL3.0"] * device.name.startswith("rvx")
    program = cl.Program(queue.context, PRELUDE + "".join(case.source for case in cases)).build(options, cache_dir=False)
    for case in cases:
        items = math.prod(case.global_size)
        cells = case.planes * plane_words(items)
        # The words past each output show a store from a lane that has no work-item.
        sizes = {"out": OUT_PLANES * items, "own": items, "counters": COUNTERS}
        outputs = {name: np.full(size + 256, 9, np.uint32) for name, size in sizes.items()}
        outputs["cells"], other_cells = np.random.default_rng(2).integers(0, 1 << 32, (2, cells + 256), np.uint32)
        buffers = [buffer(array) for array in outputs.values()]
        cl.Kernel(program, case.name)(queue, case.global_size, case.local_size, *inputs, *buffers, buffers[-1],
                                      buffer(other_cells), cl.LocalMemory(4 * math.prod(case.local_size)), SETTINGS,
                                      *map(np.uint32, (*case.scalars, 1)), global_offset=case.offset)
        for array, on_device in zip(outputs.values(), buffers):
            cl.enqueue_copy(queue, array, on_device)
        digests = {name: hashlib.sha256(array).hexdigest()[:16] for name, array in outputs.items()}
        print(json.dumps([case.name, digests]), flush=True)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]])
