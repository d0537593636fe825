"""Work-items and sub-groups that wait for each other. A failure is a hang, which the launch's time limit ends."""

import os
import unittest

import numpy as np
from numpy.testing import assert_array_equal

from launching import run

os.environ.setdefault("RVX_TIMEOUT", "60")

HELPERS = """
__attribute__((noinline)) void take(global uint *lock) { while (atomic_xchg(lock, 1)) ; }
__attribute__((noinline)) void attempt(global uint *lock, uint *busy) { *busy = atomic_xchg(lock, 1); }
void take_again(global uint *lock) { if (atomic_xchg(lock, 1)) { take_again(lock); lock[2] += 1; } }
"""
RELEASE = "atomic_xchg(lock, 0);"
LOCKS = {
    "owner read back": ("do { atomic_cmpxchg(lock, 0, i + 1); mem_fence(CLK_GLOBAL_MEM_FENCE); } "
                        "while (*lock != i + 1);", RELEASE),
    "owner copied back": ("struct Lock { uint words[3]; } seen; do { atomic_cmpxchg(lock, 0, i + 1); "
                          "seen = *(global struct Lock *)lock; } while (seen.words[zero] != i + 1);", RELEASE),
    "ticket": ("uint mine = atomic_inc(lock); while (*(volatile global uint *)(lock + 1) != mine) ;",
               "atomic_inc(lock + 1);"),
    "plain ticket": ("uint mine = atomic_inc(lock); while (lock[1] != mine) mem_fence(CLK_GLOBAL_MEM_FENCE);",
                     "atomic_inc(lock + 1);"),
    "called": ("take(lock);", RELEASE),
    "through private memory": ("uint busy[4] = {0}; do attempt(lock, busy + i % 4); while (busy[(i + zero) % 4]);",
                               RELEASE),
    "through global memory": ("do work[i] = atomic_xchg(lock, 1); while (work[i + zero]);", RELEASE),
    "counting successes": ("for (uint k = 0; k < 1 + zero;) if (!atomic_xchg(lock + k, 1)) ++k;", RELEASE),
    "nested": ("for (uint got = 0; !got;) for (uint k = 0; k < 3 + zero; ++k) if (!got) got = !atomic_or(lock, 1);",
               RELEASE),
    "built on a retry loop": ("uint old; do { uint seen = *lock; do old = seen; "
                              "while ((seen = atomic_cmpxchg(lock, old, old | 1)) != old); } while (old);", RELEASE),
    "two entries": ("if (s & 1) goto later; again: s += work[i]; later: if (atomic_xchg(lock, 1)) goto again; "
                    "work[i] = s;", RELEASE),
    "recursive": ("take_again(lock);", RELEASE),
}
POLLS = {
    "in turn": "for (uint next = me + 1; next < count;) next += atomic_load(ready + next);",
    "all at once": "uint sum; do { sum = 0; for (uint k = me + 1; k < count; ++k) sum += atomic_load(ready + k); } "
                   "while (sum < count - me - 1);",
    "by lane": "while (sub_group_any(lane > me && lane < count && !atomic_load(ready + lane))) ;",
    "volatile": "for (uint k = me + 1; k < count; ++k) while (!((volatile local uint *)ready)[k]) ;",
    "called": "for (uint k = me + 1; k < count; ++k) await(ready + k);",
    "changing operand": "for (uint k = 0; me + 1 < count && !atomic_fetch_or(ready + me + 1, k & zero); ++k) ;",
}


def words(count):
    return np.zeros(count, np.uint32)


class Waiting(unittest.TestCase):
    def count_under(self, lock, inside=""):
        acquire, release = LOCKS[lock]
        # The first loop makes lanes worth having.
        source = f"""{HELPERS}
        kernel void test(volatile global uint *total, global uint *lock, global uint *work, uint zero) {{
          uint i = get_global_id(0), s = i;
          for (int r = 0; r < 200; ++r) s = s * s + r;
          work[i] = s;
          {acquire}
          uint before = *total;
          {inside}
          *total = before + 1;
          mem_fence(CLK_GLOBAL_MEM_FENCE);
          {release}
        }}"""
        return run(source, (32,), (32,), words(1), words(3), words(32), np.uint32(0))[0]

    def test_locks_of_every_shape(self):
        for lock in LOCKS:
            with self.subTest(lock):
                self.assertEqual(self.count_under(lock), 32)

    def test_lock_is_held_while_its_owner_yields(self):
        polling = "while (atomic_inc(lock + 2) % 4 != 3) work[i] += get_sub_group_id();"
        for lock in ("ticket", "called"):
            with self.subTest(lock):
                self.assertEqual(self.count_under(lock, polling), 32)

    def test_sub_groups_wait_for_later_ones(self):
        for name, poll in POLLS.items():
            source = f"""
            __attribute__((noinline)) void await(local atomic_uint *flag) {{ while (!atomic_load(flag)) ; }}
            kernel void test(global uint *out, uint count, uint zero) {{
              local atomic_uint ready[8], finished;
              uint me = get_sub_group_id(), lane = get_sub_group_local_id();
              if (me == 0) {{ atomic_init(ready + lane, 0); atomic_init(&finished, 0); }}
              barrier(CLK_LOCAL_MEM_FENCE);
              {poll}
              if (lane == 0) {{ out[me] = atomic_fetch_add(&finished, 1); atomic_store(ready + me, 1); }}
            }}"""
            with self.subTest(name):
                assert_array_equal(run(source, (37,), (37,), words(5), np.uint32(5), np.uint32(0)), [4, 3, 2, 1, 0])

    @unittest.skipIf(os.environ.get("RVX_CHECK"), "it is reported")
    def test_barrier_does_not_wait_for_work_items_that_returned(self):
        source = """kernel void test(global uint *out, global atomic_uint *flag) {
          uint l = get_local_id(0);
          if (l >= 19) return;
          if (get_sub_group_id() == 2) atomic_store(flag, 1);
          while (!atomic_load(flag)) ;
          out[l] = l;
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[32 + l] = out[18 - l];
        }"""
        assert_array_equal(run(source, (32,), (32,), words(51), words(1))[32:], np.arange(19)[::-1])


if __name__ == "__main__":
    unittest.main()
