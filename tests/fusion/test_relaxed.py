"""Random chains of kernels, some built with relaxed math, as one merged kernel.

Each step is checked against NumPy on the values that the step before it stored. A strict step must give the same bits. A
relaxed one must come close, so it may not have been regrouped with its neighbour: that would undo a rounding.

Usage: test_relaxed.py FIRST_SEED COUNT
"""

import os
import random
import sys
import tempfile
import unittest

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal

from fusing import Launches, upload

FIRST, COUNT = (int(word) for word in sys.argv[1:3])
N = 256
OPTIONS = ["", "-cl-fast-relaxed-math", "-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only"]
F = np.float32
# The second step of each pair undoes the first, but for its rounding or overflow.
PAIRS = [
    (("x + 65536.0f", lambda x: x + F(65536)), ("x - 65536.0f", lambda x: x - F(65536))),
    (("x - big", lambda x: x - F(65536)), ("big + x", lambda x: x + F(65536))),
    (("x * 0x1p-140f", lambda x: x * F(2.0 ** -140)), ("x * 0x1p100f", lambda x: x * F(2.0 ** 100))),
    (("x * 0x1p127f", lambda x: x * F(2.0 ** 127)),
     ("isinf(x) ? 3 : 0.5f", lambda x: np.where(np.isinf(x), F(3), F(0.5)))),
    (("x * 3", lambda x: x * F(3)), ("x < 2 ? -x : x", lambda x: np.where(x < 2, -x, x))),
]


class Relaxed(unittest.TestCase):
    def test_each_part_rounds_by_itself(self):
        os.environ["RVX_PROFILE"] = self.enterContext(tempfile.TemporaryDirectory())
        queue, launches = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices())), Launches()
        for seed in range(FIRST, FIRST + COUNT):
            with self.subTest(seed=seed), np.errstate(all="ignore"):
                self.check_chain(queue, launches, seed)

    def check_chain(self, queue, launches, seed):
        choose = random.Random(seed)
        steps = [*PAIRS[seed % len(PAIRS)], *choose.choice(PAIRS)]
        # Only a strict kernel may look for an infinity.
        options = ["" if "isinf" in source else choose.choice(OPTIONS) for source, _ in steps]
        kernels = [cl.Program(queue.context, f"""kernel void k(global float *to, global const float *from, float big) {{
            float x = from[get_global_id(0)]; to[get_global_id(0)] = {source}; }}""").build(option).k
                   for (source, _), option in zip(steps, options)]
        values = [np.random.default_rng(seed).uniform(0.1, 4, N).astype(F) for _ in range(len(steps) + 1)]
        buffers = [upload(queue.context, each) for each in values]
        for _ in range(2):  # the first round compiles between the launches
            launches.take(queue)
            for kernel, to, source in zip(kernels, buffers[1:], buffers):
                kernel(queue, (N,), (32,), to, source, F(65536))
        self.assertEqual(launches.take(queue), ["k+k+k+k"], launches.reasons())
        for array, buffer in zip(values, buffers):
            cl.enqueue_copy(queue, array, buffer)
        for (source, compute), option, before, after in zip(steps, options, values, values[1:]):
            expected, what = compute(before), f"{source} of {options}"
            if option:
                is_finite = np.isfinite(before) & np.isfinite(expected)
                assert_allclose(after[is_finite], expected[is_finite], rtol=1e-6, err_msg=what)
            else:
                assert_array_equal(after, expected, what)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
