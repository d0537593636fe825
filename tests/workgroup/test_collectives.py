"""Work-group and sub-group functions."""

import unittest

import numpy as np
from numpy.testing import assert_array_equal

from launching import run

TYPES = {"char": np.int8, "ushort": np.uint16, "int": np.int32, "uint": np.uint32, "long": np.int64,
         "half": np.float16, "float": np.float32, "double": np.float64}
FOLDS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum, "and": np.bitwise_and,
         "xor": np.bitwise_xor}


def identity(fold, dtype):
    low, high = (-np.inf, np.inf) if np.dtype(dtype).kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array({"mul": 1, "min": high, "max": low, "and": -1}.get(fold, 0)).astype(dtype)


def fold_models(prefix, fold):
    def inclusive(x):
        return FOLDS[fold].accumulate(x, dtype=x.dtype)
    return {f"{prefix}_reduce_{fold}(x)": lambda x, _: inclusive(x)[-1],
            f"{prefix}_scan_inclusive_{fold}(x)": lambda x, _: inclusive(x),
            f"{prefix}_scan_exclusive_{fold}(x)": lambda x, _: np.append(identity(fold, x.dtype), inclusive(x)[:-1])}


class Collectives(unittest.TestCase):
    def check(self, type_name, local_size, models, span=8, guard="1"):
        """`models` maps calls to functions of the values and lanes of the active work-items among each `span`."""
        items = int(np.prod(local_size))
        calls = "\n".join(f"out[{row} * {items} + l] = {call};" for row, call in enumerate(models))
        source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void test(global {type_name} *out, global {type_name} *in, global int *active) {{
          uint l = get_local_linear_id(), lane = get_sub_group_local_id();
          {type_name} x = in[l];
          if ({guard}) {{ active[l] = 1; {calls} }}
        }}"""
        values = np.random.default_rng(items).integers(-2, 4, items).astype(TYPES[type_name])
        active = np.zeros(items, np.int32)
        rows = run(source, local_size, local_size, np.zeros((len(models), items), values.dtype), values, active)
        self.assertGreater(active.sum(), items // 4)
        for (call, model), row in zip(models.items(), rows):
            for first in range(0, items, span):
                lanes = np.flatnonzero(active[first:first + span])
                if len(lanes):
                    expected = np.broadcast_to(model(values[first + lanes], lanes), len(lanes)).astype(values.dtype)
                    assert_array_equal(row[first + lanes], expected, f"{call} on {type_name}, from {first}")

    def test_work_group_folds(self):
        for type_name, fold in (("int", "min"), ("uint", "max"), ("long", "add"), ("half", "max"), ("double", "add")):
            self.check(type_name, (5, 3), fold_models("work_group", fold), span=15)

    def test_work_group_votes_and_broadcasts(self):
        self.check("int", (4, 3, 2), span=24, models={
            "work_group_all(x) != 0": lambda x, _: x.all(), "work_group_all(x + 9) != 0": lambda *_: 1,
            "work_group_any(l == 23) != 0": lambda *_: 1, "work_group_any(x > 9) != 0": lambda *_: 0,
            "work_group_broadcast(l, 3, 1, 1)": lambda *_: 19})

    def test_sub_group_folds(self):
        for type_name, fold in (("char", "min"), ("ushort", "max"), ("long", "add"), ("half", "add"), ("float", "min")):
            self.check(type_name, (7, 3), fold_models("sub_group", fold))

    def test_folds_see_only_active_work_items(self):
        for type_name, fold in (("int", "and"), ("double", "mul")):
            self.check(type_name, (29,), fold_models("sub_group_non_uniform", fold), guard="l % 3 != 0")

    def test_shuffles(self):
        for type_name in ("char", "half", "double"):
            self.check(type_name, (8, 2), {
                "sub_group_broadcast(x, 5)": lambda x, _: x[5],
                "sub_group_shuffle(x, 7 - lane)": lambda x, _: x[::-1],
                "sub_group_shuffle_xor(x, 3)": lambda x, lanes: x[lanes ^ 3],
                "sub_group_rotate(x, -3)": lambda x, _: np.roll(x, 3),
                "sub_group_clustered_rotate(x, 1, 4)": lambda x, _: np.roll(x.reshape(2, 4), -1, 1).ravel(),
                "sub_group_clustered_reduce_max(x, 2)": lambda x, _: x.reshape(4, 2).max(1).repeat(2)})

    def test_relative_shuffles(self):
        self.check("int", (16,), {
            "sub_group_shuffle_up(x, 2) & -(lane >= 2)": lambda x, _: np.append([0, 0], x[:-2]),
            "sub_group_shuffle_down(x, 3) & -(lane < 5)": lambda x, _: np.append(x[3:], [0, 0, 0]),
            "sub_group_broadcast((int3)(0, 0, x), 1).z": lambda x, _: x[1]})

    def test_ballots(self):
        def bits(x, lanes):
            return (1 << lanes[x > 0]).sum()
        self.check("int", (20,), guard="l % 4 != 0", models={
            "sub_group_ballot(x > 0).x": bits,
            "sub_group_elect() != 0": lambda _, lanes: lanes == lanes[0],
            "sub_group_broadcast_first(x)": lambda x, _: x[0],
            "sub_group_non_uniform_all(lane % 4) != 0": lambda *_: 1,
            "sub_group_non_uniform_any(x > 2) != 0": lambda x, _: (x > 2).any(),
            "sub_group_non_uniform_all_equal(lane / 4) != 0": lambda _, lanes: lanes[-1] < 4,
            "sub_group_inverse_ballot((uint4)0x66) != 0": lambda _, lanes: 0x66 >> lanes & 1,
            "sub_group_ballot_bit_count((uint4)0x166)": lambda *_: 4,
            "sub_group_ballot_exclusive_scan(sub_group_ballot(1))": lambda x, _: np.arange(len(x)),
            "sub_group_ballot_inclusive_scan((uint4)~0)": lambda _, lanes: lanes + 1,
            "sub_group_ballot_find_lsb((uint4)0x168) + 10 * sub_group_ballot_find_msb((uint4)0x168)": lambda *_: 63,
            "get_sub_group_gt_mask().x": lambda _, lanes: 0xfe << lanes & 0xff,
            "get_sub_group_le_mask().x": lambda _, lanes: (2 << lanes) - 1})

    def test_sub_group_sizes(self):
        self.check("int", (5, 4), span=20, models={
            "get_sub_group_id()": lambda _, ids: ids // 8, "lane": lambda _, ids: ids % 8,
            "get_sub_group_size()": lambda _, ids: np.where(ids < 16, 8, 4),
            "get_num_sub_groups()": lambda *_: 3, "get_max_sub_group_size()": lambda *_: 8})

    def test_function_on_the_way_out_of_a_loop_sees_only_that_round(self):
        first, see = "key == sub_group_broadcast_first(key)", "*peers = sub_group_ballot(1).x;"
        loops = [f"for (;;) if ({first}) {{ {see} break; }}",
                 f"for (;;) if ({first}) {{ {see} return; }}",
                 f"while (1) {{ if (!({first})) continue; {see} break; }}",
                 f"for (bool done = false; !done;) if ({first}) {{ {see} done = true; }}",
                 f"for (uint k = 0; k < 4; ++k) {{ uint same = k == key; if (same) {{ {see} break; }} }}",
                 f"for (uint k = 0; k < 2; ++k) for (uint j = 0; j < 2; ++j)"
                 f" if (2 * k + j == key) {{ {see} goto cleanup; }}",
                 f"again: if ({first}) {{ {see} goto cleanup; }} goto again;",
                 f"ONE_PLACE(for (;;) {{ {{ uint same = {first}; if (!same) continue; }}"
                 f" while (key < 9) ++key; {see} break; }})",
                 f"while (1) {{ if (!({first})) continue; {see} goto cleanup; }}",
                 f"while (1) {{ if (!({first})) continue; for (uint k = 0; k < key; ++k) *peers = k;"
                 f" while (1) if (++key > 8) break; {see} break; }} peers[32] = sub_group_ballot(1).x; goto done;",
                 f"for (;;) {{ if (!({first})) continue; if (key > 1) goto on; *peers = 0; on: {see} break; }}",
                 f"for (;;) {{ if (!({first})) continue; more: {see} if (++peers[32] < 3) goto more; break; }}",
                 f"{{ uint k = 0; for (;;) if (k++ == key) {{ {see} goto cleanup2; }} cleanup2: ; }}"
                 " peers[32] = sub_group_ballot(1).x; goto done;",
                 f"for (;;) {{ {{ uint same = {first}; if (!same) continue; }} {see} break; }}",
                 "*peers = peers_of(key);",
                 "while (!takes_turn(key, peers)) ;"]
        source = "#define ONE_PLACE(text) text\n"
        source += f"bool takes_turn(uint key, global uint *peers) {{ if ({first}) {{ {see} return 1; }} return 0; }}"
        source += f"uint peers_of(uint key) {{ for (;;) if ({first}) return sub_group_ballot(1).x; }}"
        for n, loop in enumerate(loops):
            source += f"""void loop{n}(uint key, global uint *peers) {{
              {loop}
              cleanup: peers[32] = sub_group_ballot(1).x; done: ; }}"""
        calls = "".join(f"loop{n}(keys[l], out + {64 * n} + l);" for n in range(len(loops)))
        source += f"kernel void test(global uint *out, global uint *keys) {{ uint l = get_local_id(0); {calls} }}"
        keys = np.random.default_rng(1).integers(0, 4, (4, 8), np.uint32)
        peers = np.packbits(keys[:, :, None] == keys[:, None, :], axis=2, bitorder="little").ravel()
        results = run(source, (32,), (32,), np.zeros((len(loops), 2, 32), np.uint32), keys)
        for loop, (inside, after) in zip(loops, results):
            assert_array_equal(inside, peers, loop)
            assert_array_equal(after, 0 if "return" in loop else 0xff, loop)

    def test_small_group_at_the_edge_has_the_sub_group_size_of_a_whole_one(self):
        source = """kernel void test(global uint2 *out) {
          out[get_global_id(0)] = (uint2)(get_sub_group_ge_mask().x, sub_group_rotate((uint)get_local_id(0), 6));
        }"""
        edge = run(source, (21,), (16,), np.zeros((21, 2), np.uint32))[16:]
        assert_array_equal(edge[:, 0], 0xff << np.arange(5) & 0xff)
        assert_array_equal(edge[2:, 1], [0, 1, 2])

    def test_sub_groups_take_different_paths_between_barriers(self):
        source = """kernel void test(global int *out) {
          local int tile[24];
          int l = get_local_id(0), x = l;
          for (int round = 0; round < get_sub_group_id(); ++round) {
            tile[l] = x;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            x = tile[l ^ 7] + 100;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
          }
          tile[l] = x;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = tile[23 - l];
        }"""
        expected = [(i ^ 7 if i // 8 == 1 else i) + 100 * (i // 8) for i in reversed(range(24))]
        assert_array_equal(run(source, (24,), (24,), np.zeros(24, np.int32)), expected)


if __name__ == "__main__":
    unittest.main()
