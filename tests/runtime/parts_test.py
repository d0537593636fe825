"""Descriptions of real parts, and `--set`."""

import json
import re
import sys
import unittest

from rvx_testing import BUILD, ROOT, RVX, WORKLOADS, TestCase, python_command, run

PRESETS = ["rva23", "sifive-x280", "spacemit-x60"]
PASTED = ROOT / "tests/runtime/parts"

FLOATS = """
queue = open_queue()
x = np.random.default_rng(1).normal(0, 50, 256).astype(np.float32)
source, out = upload(queue, x), upload(queue, np.zeros((8, 256), np.float32))
build(queue, '''kernel void k(global const float *in, global float *out) {
  int i = get_global_id(0);
  float x = in[i], y = in[255 - i];
  float results[] = {x - y, x / y, sqrt(fabs(x)), floor(x), (int)x + (x < y), fmax(x, y), (half)x, sin(x)};
  for (int j = 0; j < 8; ++j) out[256 * j + i] = results[j];
}'''.replace("kernel", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\\nkernel")).k(queue, (256,), None, source, out)
*exact, sines = download(queue, out, np.float32).reshape(8, 256)
y = x[::-1]
np.testing.assert_array_equal(exact, [x - y, x / y, np.sqrt(abs(x)), np.floor(x), np.trunc(x) + (x < y), np.fmax(x, y),
                                      x.astype(np.float16)])
np.testing.assert_allclose(sines, np.sin(x.astype(float)), rtol=5e-7)
"""

PROFILE = """
queue = open_queue()
out = upload(queue, np.zeros(1, np.int32))
build(queue, "kernel void k(global int *p) {\\n#if __EMBEDDED_PROFILE__\\n*p = 1;\\n#endif\\n}").k(queue, (1,), None, out)
print(queue.device.profile, download(queue, out)[0], "cles_khr_int64" in queue.device.extensions)
"""

QUERIES = """
device = cl.get_platforms()[0].get_devices()[0]
print([device.max_clock_frequency, device.global_mem_cache_type, device.global_mem_cache_size,
       device.global_mem_cacheline_size, device.max_compute_units])
"""


class WithNewQemu(TestCase):
    def setUp(self):
        if "too old for the extension" in run([RVX, "info", "--device", "rva23"]).stderr:
            self.skipTest("these presets need QEMU 10")


class Parts(WithNewQemu):
    def test_the_presets_run_a_kernel(self):
        for preset in PRESETS:
            self.succeed([RVX, "run", "--device", preset, "--", BUILD / "examples/vecadd"])

    def test_pasted_descriptions_compute_with_floats(self):
        files = sorted(PASTED.glob("*.toml"))
        self.assertEqual(len(files), 8)
        for file in files:
            with self.subTest(file.name):
                self.python(FLOATS, RVX_DEVICE=str(file))

    def test_info_says_what_is_left_unused(self):
        shown = self.succeed([RVX, "info", "--device", ",".join(str(PASTED / f"{name}.toml")
                                                                for name in ("ax45mpv", "x280", "k1", "ara"))])
        for line in (r"unused +p \(LLVM", r"unused +xsfvcp xsfvqmaccqoq \(QEMU", r"ignored +sscofpmf sstc svinval",
                     r"VLEN +1024 \(QEMU cannot run the description's 4096"):
            self.assertRegex(shown.stdout, line)
        self.assertEqual(shown.stderr.count("QEMU cannot run VLEN 4096"), 1)

    def test_a_vlen_that_qemu_lacks_is_compiled_for(self):
        source = self.folder() / "k.cl"
        source.write_text("kernel void k(global int *p) { p[get_global_id(0)] *= 3; }")
        for isa, vlen in (("rv64imac_zve32x", 64), ("rv64gcv", 4096), ("rv64gcv", 16384)):
            self.succeed([RVX, "compile", source, "-o", source.with_suffix(".s"), "--set", f"isa={isa}",
                          "--set", f"vlen={vlen}", "--device", PASTED / "ara.toml"])
            assembly = source.with_suffix(".s").read_text()
            self.assertIn(f"zvl{vlen}b", assembly)
            self.assertNotIn(f"zvl{2 * vlen}b", assembly)
            self.assertIn("vmul.vx", assembly)

    def test_a_device_too_small_for_the_full_profile_says_embedded(self):
        for settings, answer in (("local_memory=32K\nglobal_memory=32M", "FULL_PROFILE 0 False"),
                                 ("local_memory=16K", "EMBEDDED_PROFILE 1 True"),
                                 ("global_memory=16M", "EMBEDDED_PROFILE 1 True")):
            self.assertEqual(self.python(PROFILE, RVX_SET=settings).stdout.strip(), answer)

    def test_opencl_reports_what_the_description_states(self):
        def answers(*options):
            return json.loads(self.succeed([RVX, "run", *options, "--", *python_command(QUERIES)]).stdout)

        none, read_write = 0, 2
        self.assertEqual(answers("--device", "spacemit-x60"), [1600, read_write, 512 << 10, 64, 8])
        self.assertEqual(answers("--set", "clock=2.5 GHz", "--set", "l2.size=64K", "--set", "l2.line=128",
                                 "--set", "clusters=1", "--set", "cores=16"), [2500, read_write, 64 << 10, 128, 16])
        self.assertEqual(answers()[:4], [1000, none, 0, 64])

    def test_settings_reach_the_device_and_add_up(self):
        shown = self.succeed([RVX, "run", "--set", "vlen=128", "--set", "l1.size=8K", "--",
                              RVX, "info", "--device", "spacemit-x60", "--set", "VLEN=512"]).stdout
        self.assertRegex(shown, r"VLEN +512\n")
        self.assertRegex(shown, r"L1 cache +8 KiB")

    def test_the_compiler_tunes_for_the_cpu(self):
        source = self.folder() / "k.cl"
        source.write_text("kernel void k(global int *p) { p[get_global_id(0)] *= 3; }")

        def tuning(*options):
            self.succeed([RVX, "compile", source, "--emit", "all", "-o", source.parent / "out", *options])
            [bitcode] = source.parent.glob("out/**/parallel.bc")
            return set(re.findall(r'"tune-cpu"="(.*?)"', self.succeed(["llvm-dis-22", bitcode, "-o", "-"]).stdout))

        self.assertEqual(tuning(), set())
        self.assertEqual(tuning("--set", "cpu=SiFive-X280"), {"sifive-x280"})  # and not the code that is in the cache

    def test_a_wrong_setting_stops_every_subcommand(self):
        marker = self.folder() / "ran"
        program = ["--", "touch", marker]
        for name, *rest in (["run", *program], ["prof", *program], ["debug", *program], ["export", *program], ["info"],
                            ["compile", "k.cl"], ["serve"]):
            result = run([RVX, name, "--set", "vlen=300", *rest], timeout=60)
            self.assertEqual(result.returncode, 1, name)
            self.assertRegex(result.stderr, r"^rvx: --set 'vlen=300' on rv64gcv.toml: .*; write a power of two")
        self.assertFalse(marker.exists())
        for options in (["--set", ""], ["--set", "vlen=512\ncores=2"], ["--set", "vlen=512", "--remote", "127.0.0.1"]):
            self.assertEqual(run([RVX, "run", *options, *program]).returncode, 2, options)


class Workloads(WithNewQemu):
    def test_the_workloads_give_right_results(self):
        for preset in [*PRESETS, *sorted(PASTED.glob("*.toml"))]:
            with self.subTest(preset):
                result = self.succeed([RVX, "run", "--device", preset, "--",
                                       sys.executable, "-B", WORKLOADS, "--repeats", "0"])
                self.assertIn("14 passed, 0 failed", result.stdout)


if __name__ == "__main__":
    unittest.main()
