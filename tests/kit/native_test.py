"""Binaries with machine code, and the installation without a compiler that runs them."""

import shutil
import unittest
from pathlib import Path

from installed import InstalledTestCase
from rvx_testing import BUILD, RVX, python_command, run

HERE = Path(__file__).resolve().parent

LOAD = """
queue = open_queue()
binary = open(sys.argv[1], "rb").read()
program = cl.Program(queue.context, queue.context.devices, [binary]).build()
out = upload(queue, np.zeros(96, np.int32))
"""

LAUNCHES = LOAD + """
assert program.binaries == [binary]
for grid, local, offset, items in [((96,), (16,), 0, 16), ((96,), None, 0, 16), ((32,), (16,), 5, 16), ((7,), None, 0, 1),
                                   ((12, 8), (4, 2), 0, 8), ((12, 8), None, 3, 8), ((16,), (16,), 2 ** 32, 16)] * 3:
    program.describe(queue, grid, local, out, np.int32(2), global_offset=[offset] * len(grid))
    wanted = np.tile((2 * (np.arange(grid[0]) + offset) + 1000 * items).astype(np.int32), grid[1:] or 1)
    assert (download(queue, out)[:wanted.size] == wanted).all(), (grid, local, offset)
values = upload(queue, np.arange(16, dtype=np.int32))
program.reverse(queue, (16,), None, values)
assert download(queue, values).tolist() == [*range(7, -1, -1), *range(15, 7, -1)]
"""

WITHOUT_COMPILER = LAUNCHES + """
device = queue.device
assert not device.compiler_available and not device.linker_available and device.profile == "EMBEDDED_PROFILE"
for query in [cl.kernel_work_group_info.WORK_GROUP_SIZE, cl.kernel_work_group_info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE]:
    assert program.describe.get_work_group_info(query, device) == 16
assert device.il_version == "" and device.built_in_kernels == ""
for attempt, code in [(lambda: program.describe(queue, (96,), (32,), out, np.int32(2)), "INVALID_WORK_GROUP_SIZE"),
                      (lambda: build(queue, "kernel void k() {}"), "COMPILER_NOT_AVAILABLE")]:
    try:
        attempt()
    except cl.Error as error:
        assert code in str(error), error
    else:
        assert False, code
"""


class Native(InstalledTestCase):
    def compile(self, *flags):
        binary = self.folder() / "program.bin"
        self.succeed([RVX, "compile", "--native", "--options=-cl-std=CL3.0", *flags, HERE / "native.cl", "-o", binary])
        return binary

    def test_the_runtime_package_is_small_and_runs_them_without_llvm(self):
        binary = self.compile("-l", "16", "-l", "4,2")
        self.succeed(["cpack", "--config", BUILD / "runtime-package.cmake", "-B", self.home / "out"])
        [package] = (self.home / "out").glob("pocl-rvx-runtime_*.deb")
        self.assertNotRegex(self.succeed(["dpkg-deb", "-f", package, "Depends"]).stdout, "llvm|clang|lld|qemu")
        self.assertLess(1024 * int(self.succeed(["dpkg-deb", "-f", package, "Installed-Size"]).stdout), 10_000_000)
        root = self.home / "root"
        self.succeed(["dpkg-deb", "--extract", package, root])
        for stored in [binary, shutil.copy(HERE / "native_version_2.bin", self.home)]:
            output = self.as_user([root / "usr/bin/rvx", "run", "--", *python_command(WITHOUT_COMPILER), stored])
            self.assertEqual(output, "launch 41\n")

    def test_with_the_compiler_any_local_size_works(self):
        code = LAUNCHES + "program.describe(queue, (96,), (32,), out, np.int32(0))\n"
        code += "assert download(queue, out)[95] == 32000"
        self.succeed([*python_command(code), HERE / "native_version_2.bin"])

    def test_another_device_is_refused_by_name(self):
        for keys, complaint in [('isa = "rv64gc"', "compiled for the ISA rv64gcv, and the device has rv64gc;"),
                                ('isa = "rv64gcv"\nvlen = 512', "compiled for VLEN 256, and the device has VLEN 512;"),
                                ('isa = "rv64gcv"\nglobal_memory = "8G"', "compiled for buffers of up to")]:
            result = run([*python_command(LOAD), HERE / "native_version_2.bin"],
                         RVX_DEVICE=self.description("version = 1\n" + keys))
            self.assertIn("INVALID_BINARY", result.stderr)
            self.assertIn(complaint, result.stderr)
        self.succeed([*python_command(LOAD), HERE / "native_version_2.bin"],
                     RVX_DEVICE=self.description('version = 1\nisa = "RV64IMAFDCV_Zicsr_Zifencei"'))


if __name__ == "__main__":
    unittest.main()
