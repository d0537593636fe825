"""rvx compile."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from rvx_testing import BUILD

SOURCE = """#include "factor.h"
kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }
kernel void clear(global int *x) { x[get_global_id(0)] = VALUE; }
"""


class Compile(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="rvx compile ")))
        (self.folder / "src").mkdir()
        (self.folder / "src/a b.cl").write_text(SOURCE)
        (self.folder / "src/factor.h").write_text("#define FACTOR 3.0f\n")

    def compile(self, *arguments, file="src/a b.cl", status=0, root=BUILD):
        # No device can start without QEMU.
        environment = {**os.environ, "POCL_CACHE_DIR": str(self.folder / "cache"), "RVX_QEMU": "absent"}
        result = subprocess.run([root / "bin/rvx", "compile", "-D", "VALUE=1 + 1", file, *arguments], cwd=self.folder,
                                env=environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def start_of(self, name):
        return (self.folder / name).read_bytes()[:4]

    def test_writes_every_stage(self):
        self.compile("--emit", "all", "-o", "out")
        for name, magic in (("program.bin", b"RVXP"), ("program.bc", b"BC\xc0\xde"), ("clear/parallel.bc", b"BC\xc0\xde"),
                            ("scale/kernel.so.o", b"\x7fELF"), ("scale/kernel.so", b"\x7fELF")):
            self.assertEqual(self.start_of("out/" + name), magic)
        self.assertIn("_pocl_kernel_scale_workgroup:", (self.folder / "out/scale/kernel.s").read_text())

    def test_the_output_name_chooses_the_stage(self):
        self.compile("-k", "scale", "-l", "8,8", "-o", "x.so")
        self.assertEqual(self.start_of("x.so"), b"\x7fELF")
        self.compile("-o", "x.bin")
        self.assertIn("_pocl_kernel_clear_workgroup", self.compile("-k", "clear", "-e", "asm", file="x.bin").stdout)

    def test_the_device_chooses_the_instructions(self):
        self.assertIn("vfmul", self.compile("-k", "scale", "-e", "asm").stdout)
        self.assertNotIn("vfmul", self.compile("-k", "scale", "-e", "asm", "--device", "rv64gc").stdout)
        self.assertNotIn("vfmul", self.compile("-k", "scale", "-e", "asm", "--vectorize", "off").stdout)

    def test_remarks_cover_each_kernel(self):
        self.assertRegex(self.compile("--remarks").stderr, r"^scale: \S.*\nclear: \S.*\n$")

    def test_mistakes_say_what_to_do(self):
        self.assertIn("scale, clear", self.compile("-e", "asm", status=1).stderr)
        self.assertIn("absent.cl", self.compile(file="absent.cl", status=1).stderr)
        self.assertIn("src/a b.cl:3:", self.compile("-DVALUE=;", status=1).stderr)
        self.compile("-e", "nonsense", status=2)

    def test_a_changed_library_does_not_reuse_the_cache(self):
        root = self.folder / "moved"
        shutil.copytree(BUILD / "share", root / "share")
        for file in ("bin/rvx", "libexec/pocl-rvx/rvx-compiler"):
            (root / file).parent.mkdir(parents=True)
            shutil.copy(BUILD / file, root / file)
        (root / "lib").symlink_to(BUILD / "lib")
        for touched, entries in ((None, 1), (None, 1), ("share/pocl-rvx/kernel/integer.bc", 2),
                                 ("share/pocl-rvx/runtime.bc", 3), ("libexec/pocl-rvx/rvx-compiler", 4)):
            if touched:
                (root / touched).touch()
            self.compile("-k", "clear", "-e", "so", root=root)
            self.assertEqual(len(list((self.folder / "cache").rglob("kernel.so"))), entries)


if __name__ == "__main__":
    unittest.main()
