"""Every built-in that Clang declares is in the library, but for those that the work-group stage defines."""

import os
import re
import subprocess
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["RVX_BUILD_DIR"]) / "share/pocl-rvx/kernel"
OF_THE_COMPILER = re.compile(r"_Z\d+(get_(work_dim|global_|local_|enqueued_|num_|group_id|max_sub|sub_group)"
                             r"|barrier|work_group_|sub_group_)")

# The header has these whatever the extensions are. The declarations that programs get do not.
ONLY_IN_THE_HEADER = re.compile(r".*(_depth_r|_depth_w|fetch_(and|or|xor|min).*_Atomic(lm|ml))")


def declared_symbols(standard):
    names = (LIBRARY / "extensions.txt").read_text().split() + (LIBRARY / "features.txt").read_text().split()
    command = ["clang-22", "--target=spir64", "-x", "cl", f"-cl-std={standard}", "-cl-no-stdinc", "-fsyntax-only",
               "-Xclang", "-cl-ext=-all," + ",".join("+" + name for name in names), "-Xclang", "-ast-dump=json", "-"]
    # The base header claims further extensions for every SPIR target.
    source = ("#undef __SPIR__\n" + "".join(f"#ifndef {name}\n#define {name} 1\n#endif\n" for name in names
                                            if name.startswith("cl_") or standard == "CL3.0")
              + "#include <opencl-c.h>\n")
    dump = subprocess.run(command, input=source.encode(), stdout=subprocess.PIPE, check=True).stdout
    return {symbol.decode() for symbol in re.findall(rb'"mangledName": "(_Z\w+)"', dump)
            if not ONLY_IN_THE_HEADER.match(symbol.decode())}


class Completeness(unittest.TestCase):
    defined = {line.split()[0] for line in (LIBRARY / "index.txt").read_text().splitlines()}

    def test_every_declared_overload_is_defined(self):
        for standard in "CL1.2", "CL3.0":
            with self.subTest(standard):
                declared = declared_symbols(standard)
                self.assertGreater(len(declared), 10000)
                missing = sorted(name for name in declared - self.defined if not OF_THE_COMPILER.match(name))
                self.assertEqual(missing, [])

    def test_csr_built_ins_are_global_symbols(self):
        symbols = subprocess.run(["llvm-nm-22", "-g", "--defined-only", "-j", LIBRARY / "system.bc"],
                                 stdout=subprocess.PIPE, text=True, check=True).stdout.split()
        self.assertLessEqual({"get_cluster_id", "get_core_id", "get_cycle_counter", "get_time_counter"}, set(symbols))


if __name__ == "__main__":
    unittest.main()
