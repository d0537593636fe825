"""The platform as users meet it: clinfo, the examples, the workloads, and another PoCL in the same process."""

import re
import shutil
import sys
import unittest
from pathlib import Path

from rvx_testing import BUILD, ROOT, RVX, WORKLOADS, TestCase, run


class Platform(TestCase):
    def both_platforms(self):
        vendors = self.folder()
        shutil.copy(BUILD / "etc/OpenCL/vendors/pocl-rvx.icd", vendors)
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        return str(vendors)

    def assert_workloads_pass(self, **environment):
        result = self.succeed([RVX, "run", "--", sys.executable, "-B", WORKLOADS, "--repeats", "0"], **environment)
        self.assertIn("device: rvx", result.stdout)
        self.assertIn("14 passed, 0 failed", result.stdout)
        self.assertNotIn("pocl-rvx:", result.stderr)

    def test_clinfo_prints_every_property_without_error(self):
        for vendors in (str(BUILD / "etc/OpenCL/vendors"), self.both_platforms()):
            result = self.succeed(["clinfo"], OCL_ICD_VENDORS=vendors)
            self.assertRegex(result.stdout, r"Device Name +rvx")
            self.assertRegex(result.stdout, r"Device Type +Accelerator")
            self.assertNotRegex(result.stdout + result.stderr, r"<[^>]*(error|Error)[^>]*>|pocl-rvx:")

    def test_one_process_runs_kernels_on_both_platforms(self):
        self.python("""
            queues = [cl.CommandQueue(cl.Context(platform.get_devices())) for platform in cl.get_platforms()]
            assert sorted(queue.device.name.startswith("rvx") for queue in queues) == [False, True]
            for queue in queues * 2:
                assert_works(queue)
            """, OCL_ICD_VENDORS=self.both_platforms())

    def test_multi_device_command_buffers_are_advertised_with_several_devices_only(self):
        for devices, expected in (("rv64gcv", False), ("rv64gcv,rv64gc", True)):
            output = self.succeed([RVX, "run", "--", "clinfo"], RVX_DEVICE=devices).stdout
            self.assertEqual("cl_khr_command_buffer_multi_device" in output, expected)

    def test_platform_lists_the_extensions_that_all_devices_have(self):
        for devices in "rv64gcv", "rv64gcv,rv64imafv":
            self.python("""
                def listed(owner):
                    versions = {(each.name, each.version) for each in owner.extensions_with_version}
                    assert sorted(owner.extensions.split()) == sorted(name for name, _ in versions)
                    return versions
                (platform,) = cl.get_platforms()
                before_devices_start = listed(platform)
                assert before_devices_start == set.intersection(*map(listed, platform.get_devices())) == listed(platform)
                """, RVX_DEVICE=devices)

    def test_short_sub_group_counts_as_one(self):
        self.python("""
            queue = open_queue()
            kernel = build(queue, "kernel void k() {}").k
            assert (queue.device.max_work_group_size, queue.device.max_num_sub_groups) == (4, 1)
            query = cl.kernel_sub_group_info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT
            assert kernel.get_sub_group_info(queue.device, query, 1)[0] == 4
            """, RVX_DEVICE=self.description('version = 1\nname = "narrow"\nisa = "rv64gc"\nmax_work_group_size = 4\n'))

    def test_examples(self):
        for name in ("query", "vecadd", "core_ids", "reduction", "matmul"):
            self.assertIn(f"{name}: ok", self.succeed([RVX, "run", "--", BUILD / "examples" / name]).stdout)

    def test_two_clusters_of_two_cores_all_take_work(self):
        device = self.description('version = 1\nname = "quad"\nisa = "rv64gcv"\nclusters = 2\ncores = 2\n')
        output = self.succeed([RVX, "run", "--", BUILD / "examples/core_ids"], RVX_DEVICE=device).stdout
        self.assertEqual(re.findall(r"cluster (\d), core (\d)", output), [("0", "0"), ("0", "1"), ("1", "0"), ("1", "1")])

    def test_workloads_on_each_preset_and_the_simplest_part(self):
        for device in ("rv64gcv", "rv64gc", "rv64imafv", ROOT / "tests/runtime/simplest.toml"):
            with self.subTest(device):
                self.assert_workloads_pass(RVX_DEVICE=str(device))

    def test_workloads_on_the_systems_qemu(self):
        self.assert_workloads_pass(RVX_QEMU=shutil.which("qemu-system-riscv64"))

    def test_workloads_raise_no_false_report_under_check(self):
        self.assert_workloads_pass(RVX_CHECK="1")

    def test_saxpy_has_vector_loads_and_stores_unless_turned_off(self):
        for mode, expected in (("auto", True), ("loop", True), ("off", False)):
            cache = self.folder()
            self.succeed([sys.executable, "-B", WORKLOADS, "saxpy", "--repeats", "0"], POCL_CACHE_DIR=str(cache),
                         RVX_VECTORIZE=mode)
            cached = {path.name: path for path in Path(cache).rglob("*")}
            self.assertLessEqual({"program.bc", "parallel.bc", "kernel.so.o", "kernel.so"}, set(cached))
            code = self.succeed(["llvm-objdump-22", "-d", cached["kernel.so"]]).stdout
            found = re.search(r"\bvl(e|\dre)32\.v", code) and re.search(r"\bvs(e32|\dr)\.v", code)
            self.assertEqual(bool(found), expected)

    def test_without_a_device_one_line_says_why(self):
        for name, value, cause in (("RVX_QEMU", "/no/such/qemu", "/no/such/qemu"), ("RVX_DEVICE", "rv32", "rv32"),
                                   ("RVX_VECTORIZE", "yes", "auto, loop, off"), ("RVX_TIMEOUT", "5s", "seconds")):
            result = run([RVX, "run", "--", "clinfo", "--list"], **{name: value})
            self.assertNotIn("Device #", result.stdout)
            (line,) = result.stderr.splitlines()
            self.assertIn(cause, line)


if __name__ == "__main__":
    unittest.main()
