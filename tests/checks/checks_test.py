"""The checks of scripts/checks pass on a small tree that is right, and fail on each mistake that is put into it."""

import sys
import unittest

import rvx_testing

ARCHITECTURE = """# Architecture

| folder | its job | may use |
|---|---|---|
| every folder | | `lib/support` |
| `tools/app` | | `lib/engine/include` |
| `lib/engine` | | |
| `lib/support` | | |

| in `lib/engine` | its job | may use |
|---|---|---|
| `front`, `main` | | `back`, `include` |
| `back` | | LLVM |
| `include` | | |
"""

TREE = {
    "README.md": "[a](docs/architecture.md) [b](docs/b.md#the-rvx-command) [c](https://example.org/#x) `a[i](x)`\n",
    "docs/architecture.md": ARCHITECTURE,
    "docs/b.md": "## The `rvx` command\n\n```sh\n# comment\nf[0](x)\n```\n[up](#the-rvx-command) [code](../lib/engine)\n",
    "tools/app/CMakeLists.txt": "add_executable(app app.cpp)\ntarget_link_libraries(app PRIVATE engine)\n",
    "tools/app/app.cpp": '#include <rvx/engine.h>\n#include <vector>\n// getenv\nauto text = "environ";\n',
    "tools/app/script.py": 'os.environ["RVX_LOG"]\n',
    "lib/engine/CMakeLists.txt": "rvx_library(engine main.cpp)\nadd_library(engine_${part} STATIC)\n"
                                 "foreach(own engine engine_back)\n  rvx_own_code(${own})\nendforeach()\n",
    "lib/engine/main.cpp": '#include "front/front.h"\n',
    "lib/engine/include/rvx/engine.h": "",
    "lib/engine/front/front.h": '#include "back/back.h"\n#include "rvx/engine.h"\n',
    "lib/engine/back/back.h": '#include <llvm/IR/Module.h>\n#include "rvx/support/options.def"\n',
    "lib/support/options.cpp": "getenv(name);\n",
    "lib/support/include/rvx/support/options.def": 'RVX_CHOICE(log_level, "RVX_LOG", Level)\n',
}


class ChecksTest(rvx_testing.TestCase):
    def problems(self, check, added=None, page=ARCHITECTURE):
        """What a check says of the tree, once the text in `added` has been appended to its files."""
        root, added = self.folder(), added or {}
        files = TREE | {"docs/architecture.md": page}
        for name in files | added:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(files.get(name, "") + added.get(name, ""))
        result = rvx_testing.run([sys.executable, "-B", rvx_testing.ROOT / f"scripts/checks/{check}.py", root])
        self.assertEqual((result.returncode, result.stderr), (1 if result.stdout else 0, ""))
        return result.stdout

    def test_the_right_tree_passes(self):
        for check in ("layers", "environment", "cmake_targets", "links"):
            self.assertEqual(self.problems(check), "")

    def test_a_wrong_include(self):
        for file, include, words in (
                ("tools/app/app.cpp", '"../../lib/engine/back/back.h"', ":5: tools/app may not use lib/engine/back"),
                ("lib/engine/back/back.h", '"rvx/engine.h"', ":3: lib/engine/back may not use lib/engine/include"),
                ("tools/app/app.cpp", '"back/back.h"', ":5: tools/app may not use lib/engine/back"),
                ("lib/engine/main.cpp", "<llvm/IR/Module.h>", ":2: lib/engine/front may not use LLVM"),
                ("lib/engine/main.cpp", '"devices.h"', ":2: lib/engine/front may not use PoCL")):
            self.assertIn(file + words, self.problems("layers", {file: f"#include {include}\n"}))

    def test_a_cycle_is_refused_although_the_table_allows_it(self):
        said = self.problems("layers", {"lib/engine/back/back.h": '#include "front/front.h"\n'},
                             ARCHITECTURE.replace("LLVM", "LLVM, `front`"))
        self.assertRegex(said, r"\Aa cycle: .*\n\Z")
        self.assertIn("lib/engine/back uses lib/engine/front at lib/engine/back/back.h:3", said)

    def test_a_table_that_is_out_of_date(self):
        self.assertIn("md:13: lib/engine/back does not use Clang",
                      self.problems("layers", page=ARCHITECTURE.replace("LLVM", "LLVM, Clang")))
        self.assertIn("there is no lib/engine/gone", self.problems("layers", page=ARCHITECTURE + "| `gone` | | |\n"))
        for file in ("lib/new/new.cpp", "lib/engine/new/new.cpp", "lib/engine/new.cpp"):
            self.assertIn(f"{file}: no row", self.problems("layers", {file: ""}))

    def test_reading_the_environment(self):
        for file, text in (("lib/engine/main.cpp", 'std::getenv("X");'), ("lib/engine/main.cpp", "char **all = environ;"),
                           ("lib/engine/main.cpp", 'pocl_get_int_option("X", 1);'),
                           ("tools/app/script.py", 'os.environ.get("RVX_NEW")')):
            self.assertIn(f"{file}:2: ", self.problems("environment", {file: text}))

    def test_changing_the_target_of_another_file(self):
        for text in ("target_link_libraries(app PRIVATE engine)", "add_dependencies(app engine)",
                     "foreach(user app)\n  target_compile_options(${user} PRIVATE -O0)\nendforeach()"):
            self.assertIn("the target app;", self.problems("cmake_targets", {"lib/engine/CMakeLists.txt": text}))

    def test_a_broken_link(self):
        for text, words in (("[x](gone.md)", "docs/b.md:8: there is no docs/gone.md"),
                            ("[`x`](architecture.md#gone)", "no heading for #gone"), ("[x](#comment)", "#comment")):
            self.assertIn(words, self.problems("links", {"docs/b.md": text}))
        self.assertIn("lacks docs/new.md", self.problems("links", {"docs/new.md": ""}))


if __name__ == "__main__":
    unittest.main()
