"""The races on local memory that `rvx run --check` reports, and the programs that it must leave alone."""

import random
import re
import unittest

import pyopencl as cl

from test_checks import buffer, report_of

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
SUB_GROUP_BARRIER = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
RACE = re.compile(r":(\d+), in work-group .*: a race: work-item \((\d+), 0, 0\) .*, which work-item \((\d+), 0, 0\) "
                  r".* at \S+:(\d+), with no barrier in between")


def report(*lines, items=16):
    """The lines are numbered from 2."""
    start = ("kernel void test(global int *out, local int *given, int zero) { "
             "local int t[64], n; local float4 v[16]; int l = get_local_id(0);")
    return report_of("\n".join([start, *lines, "}"]), (items,), buffer(64), cl.LocalMemory(256), 0)


class Races(unittest.TestCase):
    def test_the_report_names_both_work_items_and_lines(self):
        text = report("t[l] = l;", "", "out[l] = t[l & ~1];")
        self.assertIn(":4, in work-group", text)
        self.assertIn("a race: work-item (1, 0, 0) reads at byte 0 of local variable `t`, which work-item (0, 0, 0) "
                      "wrote at program.cl:2, with no barrier in between", text)

    def test_a_barrier_cures_each(self):
        for first, second, words in [
                ("out[l] = given[l + 1];", "given[l] = 0;", "writes at byte 4 of argument 1, `given`"),
                ("t[l] = l;", "t[15 - l] = -1;", "which work-item (7, 0, 0) wrote"),
                ("if (l == 0) n = 0;", "out[l] = atomic_inc(&n);", "(1, 0, 0) atomically writes"),
                ("atomic_inc(&n);", "if (l == 15) *out = n;", "atomically wrote"),
                ("((volatile local int *)t)[l] = l;", "out[l] = ((volatile local int *)t)[l + 1];", "(0, 0, 0) read"),
                ("((local char *)t)[l] = l;", "if (l == 9) *out = t[0];", "(9, 0, 0) reads at byte 0"),
                ("int *volatile any = t; any[l] = l;", "out[l] = any[l / 2];", "local variable `t`"),
                ("t[15 - l] = l;", "event_t e = async_work_group_copy(out, t, 16, 0); wait_group_events(1, &e);", "`t`"),
                (f"t[l] = l; {SUB_GROUP_BARRIER}", "out[l] = t[l ^ 8];", "work-item (8, 0, 0)")]:
            with self.subTest(first):
                text = report(first, second)
                self.assertIn(words, text)
                self.assertEqual({int(line) for line in RACE.search(text).group(1, 4)}, {2, 3})
                self.assertEqual(report(first, BARRIER, second), "")

    def test_what_is_no_race(self):
        for body in [
                "n = 7; out[l] = n; n = 7;",
                "n = 7; out[l] = sub_group_reduce_add(l); out[l] += n;",
                "((local char *)t)[l] = l; out[l] = ((local char *)t)[l];",
                "if (l % 2) v[l / 2].x = v[l / 2].z + l; else v[l / 2].yw = v[l / 2].wy + l;",
                f"t[l] = l; {SUB_GROUP_BARRIER} int x = t[l ^ 1]; {SUB_GROUP_BARRIER} t[l] = x;",
                "out[l] = work_group_scan_inclusive_add(l); t[l] = work_group_broadcast(l, 3);",
                "event_t e = async_work_group_copy(t, out, 64, 0); wait_group_events(1, &e); out[l] = t[63 - l];",
                "int seen; do seen = n; while (atomic_cmpxchg(&n, seen, seen + l) != seen);",
                "if (l > *(volatile local int *)&n) atomic_max(&n, l);",
                f"n = t[0] = 0; {BARRIER} while (atomic_xchg(&n, 1)); t[0] += l; atomic_xchg(&n, 0);",
                f"""n = 0; {BARRIER} if (l >= 8) t[l] = l; {SUB_GROUP_BARRIER} if (l == 8) atomic_xchg(&n, 1);
                if (l == 0) while (!atomic_or(&n, zero)); {SUB_GROUP_BARRIER} if (l < 8) out[l] = t[l + 8];"""]:
            with self.subTest(body):
                self.assertEqual(report(body), "")

    def test_random_programs_against_all_pairs(self):
        outcomes = set()
        for seed in range(12):
            choose = random.Random(seed)
            lines, accesses, phase = [], [], 0
            for line in range(2, 8):
                if choose.random() < 0.3:
                    lines.append(BARRIER)
                    phase += 1
                    continue
                kind, size = choose.choice([("char", 1), ("short", 2), ("int", 4)])
                writes, step, offset = choose.random() < 0.5, choose.randint(1, 3), choose.randrange(12)
                place = f"((local {kind} *)t)[l * {step} + {offset}]"
                # No two writes have a byte in common.
                lines.append(f"{place} = ({kind})(0x01010101 * (l + {4 * line}));" if writes else f"out[l] += {place};")
                accesses += [(phase, byte, item, line, writes) for item in range(4)
                             for byte in range(size * (item * step + offset), size * (item * step + offset + 1))]
            races = {(a[3], a[2], b[2], b[3]) for a in accesses for b in accesses
                     if a[:2] == b[:2] and a[2] != b[2] and (a[4] or b[4])}
            found = RACE.search(report(*lines, items=4))
            self.assertIn(found and tuple(map(int, found.groups())), races or {None}, "\n".join(lines))
            outcomes.add(bool(races))
        self.assertEqual(outcomes, {False, True})


if __name__ == "__main__":
    unittest.main()
