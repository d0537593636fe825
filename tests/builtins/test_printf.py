"""printf in kernels, from the call to the application's standard output."""

import os
import tempfile
import unittest

import numpy as np
import pyopencl.array as arrays
from expressions import build, queue


def run(body, items=1):
    """What the kernel printed, and what it left in `result`."""
    kernel = build(f"kernel void test(global int *result) {{ int i = get_global_id(0); {body} }}").test
    result = arrays.zeros(queue, items, np.int32)
    with tempfile.TemporaryFile("w+") as capture:
        saved = os.dup(1)
        os.dup2(capture.fileno(), 1)
        try:
            kernel(queue, (items,), None, result.data)
            queue.finish()
        finally:
            os.dup2(saved, 1)
            os.close(saved)
        capture.seek(0)
        return capture.read(), result.get()


class Printf(unittest.TestCase):
    def test_scalars_and_vectors(self):
        text, result = run(r"""
            result[0] = printf("%d %lu %#x %c %5.2f %e %s 100%%\n", i - 3, ULONG_MAX, 255, 'z', 2.5f, 1e300, "text") + 7;
            printf("%v4hhd|%.1v3hlf|%v2hg|%v2lx\n", (char4)(1, -2, 3, i), (float3)(0.5f),
                   (half2)(1.5h, -2), (ulong2)(-1, 16));""")
        self.assertEqual(text, "-3 18446744073709551615 0xff z  2.50 1.000000e+300 text 100%\n"
                               "1,-2,3,0|0.5,0.5,0.5|1.5,-2|ffffffffffffffff,10\n")
        self.assertEqual(result[0], 7)

    def test_strings_chosen_at_run_time(self):
        text, _ = run(r'printf("%d is %s\n", i, i % 2 ? "odd" : "an even number");', 300)
        self.assertEqual(sorted(text.splitlines()),
                         sorted(f"{i} is {'odd' if i % 2 else 'an even number'}" for i in range(300)))

    def test_a_full_buffer_drops_whole_calls_and_says_so(self):
        text, result = run(rf'result[i] = printf("%d {"x" * 4000}\n", i);', 2048)
        self.assertEqual(set(result), {0, -1})
        self.assertEqual(sorted(text.splitlines()), sorted(f"{i} {'x' * 4000}" for i in np.flatnonzero(result == 0)))
        self.assertGreaterEqual(len(text), 2**20)  # the least that OpenCL allows


if __name__ == "__main__":
    unittest.main()
