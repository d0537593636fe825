"""Which instructions the code for each device and mode may have."""

import re
import unittest

import rvx_testing

COMPILER = rvx_testing.BUILD / "libexec/pocl-rvx/rvx-compiler"
WORKLOADS = rvx_testing.WORKLOADS.with_name("kernels.cl")


class Targets(rvx_testing.TestCase):
    def instructions(self, kernel, *options, source=WORKLOADS):
        folder = self.folder()
        self.succeed([COMPILER, source, kernel, folder, "--local", "64", *options])
        listing = self.succeed(["llvm-objdump-22", "-d", "-M", "no-aliases", folder / "kernel.so"]).stdout
        return set(re.findall(r"^ *[0-9a-f]+: [0-9a-f ]+\t(\S+)", listing, re.MULTILINE))

    def test_loop_mode_has_vector_loads_and_stores(self):
        for vlen in ("128", "1024"):
            names = self.instructions("saxpy", "--vectorize", "loop", "--vlen", vlen)
            self.assertLessEqual({"vle32.v", "vse32.v"}, names)

    def test_off_has_no_vector_instruction_even_for_vector_types(self):
        names = self.instructions("nbody", "--vectorize", "off")
        self.assertIn("flw", names)
        self.assertFalse([name for name in names if name.startswith("v")])

    def test_device_without_compressed_instructions(self):
        self.assertTrue([name for name in self.instructions("reduce") if name.startswith("c.")])
        names = self.instructions("reduce", "--isa", "rv64imafv", "--abi", "lp64f")
        self.assertFalse([name for name in names if name.startswith("c.")])

    def test_device_without_doubles(self):
        options = "--isa", "rv64imafc_zve32f", "--abi", "lp64f", "--vlen", "128"
        names = self.instructions("black_scholes", *options)
        self.assertIn("vfadd.vv", names)
        self.assertFalse([name for name in names if name.endswith(".d") or "64" in name])
        source = self.folder() / "double.cl"
        source.write_text("kernel void third(global double *p) { *p /= 3; }")
        result = rvx_testing.run([COMPILER, source, "third", self.folder(), *options])
        self.assertEqual(result.returncode, 1)
        self.assertIn("double", result.stderr)

    def test_debug_code_describes_variables_and_ids(self):
        folder = self.folder()
        self.succeed([COMPILER, WORKLOADS, "gemm_tiled", folder, "--local", "16,16", "--debug", "--options", "-g"])
        dwarf = self.succeed(["llvm-dwarfdump-22", folder / "kernel.so"]).stdout
        located = set(re.findall(r'DW_AT_location.*\n.*DW_AT_name\s*\("(\w+)"\)', dwarf))
        self.assertLessEqual({"n", "sum", "t", "tile_a", "global_id", "local_id", "group_id"}, located)


class Synchronisation(rvx_testing.TestCase):
    """QEMU keeps more order than RISC-V promises, so only the code can show that a fence is missing."""

    def compile(self, body, *options):
        folder = self.folder()
        (folder / "test.cl").write_text(f"""kernel void test(global uint *data, global atomic_uint *flag, uint n) {{
          uint i = get_global_id(0), s = i;
          {body}
        }}""")
        result = self.succeed([COMPILER, folder / "test.cl", "test", folder, "--options", "-cl-std=CL3.0",
                               *options])
        return result.stdout, (folder / "kernel.s").read_text()

    def ordering(self, statement, *options):
        _, assembly = self.compile(f"data[i] = n; {statement}; data[i + n] += 2;", *options)
        return [" ".join(found.split()) for found in
                re.findall(r"^\s*(fence.*|(?:amo|lr\.|sc\.)\S+)", assembly, re.MULTILINE)]

    def test_barrier_has_fences_if_its_scope_takes_in_other_groups(self):
        # In lanes the two fences are next to each other, and the first does the work of both.
        both, full = ["fence rw, rw", "fence r, rw"], ["fence rw, rw"]
        for call, mode, expected in (
                ("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)", "auto", full),
                ("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_all_svm_devices)", "loop", both),
                ("work_group_barrier(n, (memory_scope)(n >> 8))", "off", both),
                ("sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)", "auto", full),
                ("sub_group_barrier(CLK_IMAGE_MEM_FENCE, (memory_scope)n)", "off", both),
                ("work_group_barrier(CLK_LOCAL_MEM_FENCE, (memory_scope)n)", "auto", []),
                ("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group)", "auto", []),
                ("barrier(CLK_GLOBAL_MEM_FENCE)", "auto", [])):
            with self.subTest(call, mode=mode):
                self.assertEqual(set(self.ordering(call, "--local", "64", "--vectorize", mode)), set(expected))

    def test_fences_and_atomics_have_their_order(self):
        fence = "atomic_work_item_fence(CLK_{}_MEM_FENCE, memory_order_{}, memory_scope_{})".format
        swap = "atomic_compare_exchange_strong_explicit(flag, &s, 1, memory_order_{}, memory_order_{})".format
        cases = {
            fence("GLOBAL", "release", "device"): ["fence rw, w"],
            fence("GLOBAL", "acquire", "all_svm_devices"): ["fence r, rw"],
            fence("GLOBAL", "acq_rel", "device"): ["fence.tso"],
            fence("IMAGE", "seq_cst", "device"): ["fence rw, rw"],
            fence("GLOBAL", "seq_cst", "work_group"): [],
            "mem_fence(CLK_GLOBAL_MEM_FENCE)": ["fence rw, rw"],
            "read_mem_fence(CLK_GLOBAL_MEM_FENCE)": ["fence r, rw"],
            "write_mem_fence(CLK_GLOBAL_MEM_FENCE)": ["fence rw, w"],
            "atomic_store_explicit(flag, 1, memory_order_release)": ["fence rw, w"],
            "data[n] = atomic_load_explicit(flag, memory_order_acquire)": ["fence r, rw"],
            "data[n] = atomic_load(flag)": ["fence rw, rw", "fence r, rw"],
            "atomic_fetch_add_explicit(flag, 1, memory_order_relaxed)": ["amoadd.w"],
            "atomic_fetch_or_explicit(flag, 1, memory_order_release)": ["amoor.w.rl"],
            "data[n] = atomic_flag_test_and_set((global atomic_flag *)flag)": ["amoswap.w.aqrl"],
            swap("acquire", "relaxed"): ["lr.w.aq", "sc.w"],
            swap("release", "relaxed"): ["lr.w", "sc.w.rl"],
            swap("acq_rel", "acquire"): ["lr.w.aqrl", "sc.w.rl"]}
        # A marker follows each, so that one compilation serves them all.
        marker = "atomic_fetch_xor_explicit(flag + 1, n, memory_order_relaxed)"
        found = self.ordering("".join(f"{case}; {marker};" for case in cases), "--local", "1")
        for (case, expected), got in zip(cases.items(), ";".join(found).split("amoxor.w")):
            self.assertEqual([word for word in got.split(";") if word], expected, case)
        self.assertEqual(found.count("amoxor.w"), len(cases))

    def test_loops_with_atomics_that_wait_for_nobody_keep_their_lanes(self):
        remark, _ = self.compile("""
          for (int r = 0; r < 200; ++r) s = s * s + r;
          global uint *word = (global uint *)flag;
          uint old = atomic_load(flag);
          while (!atomic_compare_exchange_weak(flag, &old, old * s)) ;
          do old = *(volatile global uint *)word; while (atomic_cmpxchg(word, old, old + s) != old);
          for (uint k = 0; k < n; ++k) data[atomic_inc(word)] = s;
          for (uint k = data[i]; k < data[i + 1]; ++k) if (!atomic_xchg(word + data[k], 1)) data[atomic_inc(word)] = k;
          for (global uint *letter = data + i; *letter; ++letter) atomic_inc(word + *letter);
          data[i] = sub_group_reduce_add(s);""", "--local", "64")
        self.assertIn("lanes along x", remark)


if __name__ == "__main__":
    unittest.main()
