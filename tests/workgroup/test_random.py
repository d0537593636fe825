"""Random kernels against their models. Usage: test_random.py FIRST_SEED COUNT"""

import sys
import unittest

import numpy as np

from launching import run
from random_kernels import RandomKernel

FIRST_SEED, COUNT = (int(word) for word in sys.argv[1:3])
GROUPS = 3


class RandomKernels(unittest.TestCase):
    def test_results_match_the_model(self):
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            with self.subTest(seed=seed):
                kernel = RandomKernel(seed, with_sub_groups=seed % 3 == 0)
                size = kernel.local_size
                inputs = np.random.default_rng(seed).integers(0, 2**32, GROUPS * kernel.items, np.uint32)
                for u in (seed, 3 * seed + 1):
                    result = run(kernel.source, (GROUPS * size[0],) + size[1:], size, np.zeros_like(inputs), inputs,
                                 np.uint32(u))
                    np.testing.assert_array_equal(result, kernel.expected(inputs, u), f"{size}\n{kernel.source}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
