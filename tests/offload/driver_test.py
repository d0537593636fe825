"""rvx-c++ as a compiler: its command line, and what it refuses."""

import subprocess
import textwrap
import unittest
from pathlib import Path

from rvx_testing import BUILD, TestCase, run

COMPILER = BUILD / "bin/rvx-c++"
HERE = Path(__file__).parent

PROGRAM = """
#include <rvx/offload/for_each.h>
{declarations}
int main() {{
  using namespace rvx::offload;
  int *out = static_cast<int *>(allocate(sizeof(int)));
  {setup}
  for_each<false>("test", Box<1>{{{{0}}, {{1}}}}, [=](const Point<1> &) {{ {body} }});
  fence();
  return *out;
}}
"""


class DriverTest(TestCase):
    def setUp(self):
        self.work = self.folder()
        self.program = self.work / "a program"

    def source(self, body, declarations="", setup=""):
        path = self.work / "my kernel.cpp"
        path.write_text(PROGRAM.format(body=textwrap.dedent(body), declarations=textwrap.dedent(declarations),
                                       setup=textwrap.dedent(setup)))
        return path

    def refused(self, *parts, **more):
        output = self.work / "out.o"
        result = run([COMPILER, "-c", self.source(*parts, **more), "-o", output])
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertFalse(output.exists())
        return result.stderr

    def test_a_kernel_runs_on_the_device_without_a_registered_platform(self):
        (self.work / "seven.h").write_text("constexpr int seven = 7;")
        source = self.source("""
            #ifdef __riscv
            *out = seven * FACTOR + (char(-1) < 0);
            #else
            *out = 0;
            #endif
            """, '#include "seven.h"')
        flags = self.work / "flags"
        flags.write_text("-std=c++14 -Wall -Wextra -Werror -Wno-unused-const-variable -march=x86-64-v2 -O2 -g -DFACTOR=6")
        unit = self.work / "unit.o"
        self.assertEqual(self.succeed([COMPILER, f"@{flags}", "-MD", "-c", source, "-o", unit]).stderr, "")
        dependencies = unit.with_suffix(".d").read_text()
        self.assertTrue(dependencies.startswith(str(unit).replace(" ", "\\ ") + ":"), dependencies)
        self.assertIn("seven.h", dependencies)
        self.succeed([COMPILER, unit, "-o", self.program])
        result = run([self.program], OCL_ICD_VENDORS=str(self.folder()))
        self.assertEqual(result.returncode, 43, result.stderr)

    def test_a_program_without_kernels_needs_nothing_of_ours(self):
        subprocess.run([COMPILER, "-x", "c++", "-", "-o", self.program], input="int main() { return 5; }", text=True,
                       check=True)
        self.assertEqual(run([self.program]).returncode, 5)
        self.assertNotIn(b"librvx-offload", self.program.read_bytes())

    def test_clangs_own_errors_pass_through(self):
        result = run([COMPILER, "--no-such-option", "x.cpp"])
        self.assertEqual(result.returncode, 1)
        self.assertIn("--no-such-option", result.stderr)

    def test_all_that_only_the_host_has_is_named(self):
        errors = self.refused("""
            if (*out == 1) helper();
            if (*out == 2) *out = counter;
            if (*out == 3) throw 1;
            *out = int(*out * precise);
            """, """
            void elsewhere(int);
            inline void helper() { elsewhere(1); }
            int counter = 5;
            """, "long double precise = counter;")
        self.assertRegex(errors, r"my kernel.cpp:5:\d+: error: a kernel calls 'elsewhere\(int\)'.*\n"
                                 r".*my kernel.cpp:\d+:\d+: note: in 'helper'")
        self.assertIn("the host's variable 'counter'", errors)
        self.assertIn("cannot throw", errors)
        self.assertIn("long double", errors)

    def test_long_double_is_refused_in_one_message(self):
        errors = self.refused("*out = int(std::acos(1.0L / *out) + std::exp(2.0L * *out));", "#include <cmath>")
        self.assertEqual(errors.count("error:"), 1, errors)
        self.assertIn("cannot use long double", errors)

    def test_kernels_cannot_be_linked_statically(self):
        result = run([COMPILER, "-static", self.source("*out = 1;"), "-o", self.program])
        self.assertEqual(result.returncode, 1)
        self.assertIn("a program that has kernels cannot be linked with -static", result.stderr.splitlines()[-1])

    def test_an_error_is_shown_once_and_says_if_only_the_device_has_it(self):
        errors = self.refused("*out = missing;")
        self.assertEqual(errors.count("undeclared identifier 'missing'"), 1, errors)
        self.assertNotIn("for the device", errors)
        errors = self.refused("*out = host_only;", "#ifndef __RVX_DEVICE__\nconstexpr int host_only = 1;\n#endif")
        self.assertEqual(errors.count("undeclared identifier 'host_only'"), 1, errors)
        self.assertIn("those errors are from the compile for the device", errors)

    def test_a_file_without_kernels_need_not_compile_for_the_device(self):
        text = "// no offload\n#ifdef __RVX_DEVICE__\n#error\n#endif\nint main() { return 5; }"
        (self.work / "host.cpp").write_text(text)
        for name in (self.work / "host.cpp", "/dev/stdin"):
            built = subprocess.run([COMPILER, "-x", "c++", name, "-o", self.program], input=text, text=True,
                                   capture_output=True)
            self.assertEqual((built.returncode, built.stderr), (0, ""))
            self.assertEqual(run([self.program]).returncode, 5)

    def test_kernels_that_only_a_header_shows_are_compiled(self):
        header = self.source("*out = 9;").rename(self.work / "all.h")
        header.with_name("main.cpp").write_text('#include "all.h"')
        self.succeed([COMPILER, header.with_name("main.cpp"), "-o", self.program])
        self.assertEqual(run([self.program]).returncode, 9)

    def test_device_functions_in_other_files(self):
        shape = "struct Shape { int side; Shape(int); virtual int area() const; virtual ~Shape() = default; };"
        files = {"shape": shape + """
                     int square(int);
                     #define KOKKOS_FUNCTION
                     KOKKOS_FUNCTION Shape::Shape(int side) : side(side) {}
                     KOKKOS_FUNCTION int Shape::area() const { return square(side); }
                     int *only_for_the_host() { return new int; }""",
                 "square": """
                     #ifdef __riscv
                     int square(int x) { return x * x; }
                     #else
                     int square(int) { return 0; }
                     #endif"""}
        for name, text in files.items():
            (self.work / f"{name}.cpp").write_text(textwrap.dedent(text))
        library, archive, unit = self.work / "libsquare.so", self.work / "libshape.a", self.work / "unit.o"
        self.succeed([COMPILER, "-fgpu-rdc", "-fPIC", "-shared", self.work / "square.cpp", "-o", library])
        self.succeed([COMPILER, "-c", self.work / "shape.cpp", "-o", self.work / "shape.o"])
        self.succeed(["ar", "rc", archive, self.work / "shape.o"])
        self.succeed([COMPILER, "-c", "-o", unit, self.source("*out = area_of(Shape(6));", shape + """
            [[gnu::noinline]] static int area_of(const Shape &any) { return any.area(); }""")])
        self.succeed([COMPILER, unit, archive, library, "-o", self.program])
        self.assertEqual(run([self.program]).returncode, 36)

        result = run([COMPILER, unit, library, "-o", self.work / "incomplete"])
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"undefined .*Shape::Shape\(int\).*compiled_for_the_rvx_device")
        self.succeed([COMPILER, "-fPIC", "-shared", self.work / "square.cpp", "-o", library])
        self.assertIn("square(int)", run([self.program]).stderr)

    def test_another_files_template_may_return_a_librarys_type(self):
        declared = "#include <utility>\ntemplate <typename T> std::pair<T, T> around(T);"
        other = self.work / "other.cpp"
        other.write_text(declared + """
            template <typename T> std::pair<T, T> around(T x) { return {x - 1, x + 1}; }
            template std::pair<int, int> around(int);""")
        source = self.source("*out = around(7).first * around(7).second;", declared)
        self.succeed([COMPILER, "-fgpu-rdc", source, other, "-o", self.program])
        self.assertEqual(run([self.program]).returncode, 48)

    def test_closures_of_different_sizes_are_refused(self):
        errors = self.refused("""
            *out = 1;
            #ifdef __riscv
            *out = int(extra);
            #endif
            """, setup="long extra = *out;")
        self.assertRegex(errors, r"size is 24 bytes on the host and 32 on the device\nnote: .*my kernel.cpp")

    def test_a_lambda_that_one_side_lacks_is_refused(self):
        errors = self.refused("*out = 1;", setup="""
            #ifdef __riscv
            for_each<false>("decoy", Box<1>{{0}, {1}}, [=](const Point<1> &) { *out = 2; });
            #endif
            """)
        self.assertIn("does not have under the same name", errors)

    def test_an_image_of_version_1_still_runs(self):
        self.succeed([COMPILER, HERE / "run_image.cpp", "-o", self.program])
        image = HERE / "samples/version-1.image"
        self.assertEqual(self.succeed([self.program, image]).stdout, "0 3 6 9\n")
        later = self.work / "later.image"
        later.write_bytes(image.read_bytes()[:4] + (1000).to_bytes(4, "little") + image.read_bytes()[8:])
        self.assertIn("needs a later release", run([self.program, later]).stderr)


if __name__ == "__main__":
    unittest.main()
