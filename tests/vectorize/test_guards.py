"""The kernels of random_guards.py are right on cores that are scheduled for, and on the default device."""

import os
import sys
import unittest
from pathlib import Path

from rvx_testing import TestCase

SEEDS = 6 * int(os.environ.get("RVX_TEST_SAMPLES", 3))


class Guards(TestCase):
    def test_random_kernels(self):
        for number, (device, mode) in enumerate([("spacemit-x60", "auto"), ("sifive-x280", "auto"), ("rv64gcv", "auto"),
                                                 ("spacemit-x60", "off")]):
            with self.subTest(device=device, mode=mode):
                self.succeed([sys.executable, "-B", Path(__file__).with_name("random_guards.py"), 10_000 * number,
                              SEEDS if mode == "auto" else SEEDS // 3], RVX_DEVICE=device, RVX_VECTORIZE=mode)

    def test_additions_under_different_masks_keep_their_operands(self):
        for mode in "auto", "loop":
            with self.subTest(mode):
                self.python("""
                    queue = open_queue()
                    program = build(queue, '''kernel void k(global const uint *in, global uint *out) {
                      local uint tile[128];
                      int id = get_local_id(0) + 16 * get_local_id(1);
                      uint sum = in[id];
                      for (int k = 0; k < 2; ++k) tile[2 * id + k] = sum * (k + 3);
                      barrier(CLK_LOCAL_MEM_FENCE);
                      for (int k = 0; k < 2; ++k) if (k - id >= 0) sum += tile[id + k];
                      out[id] = sum + tile[sum % 128];
                    }''')
                    values = np.random.default_rng(1).integers(1 << 20, size=64).astype(np.uint32)
                    out = upload(queue, 0 * values)
                    program.k(queue, (16, 4), (16, 4), upload(queue, values), out)
                    tile = np.outer(values, [3, 4]).ravel()
                    sums = values + np.pad([tile[0] + tile[1], tile[2]], (0, 62))
                    assert (download(queue, out) == sums + tile[sums % 128]).all()
                """, RVX_DEVICE="spacemit-x60", RVX_VECTORIZE=mode)


if __name__ == "__main__":
    unittest.main()
