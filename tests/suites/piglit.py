#!/usr/bin/python3
"""piglit's cl profile, from Debian's package."""

import ast
import gzip
import re
import sys
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import suite

QUICK = [
    "api@clbuildprogram",
    "api@clenqueuecopybufferrect",
    "program@build@fail@invalid-version-declaration",
    "program@execute@atomic_int64_cmpxchg-global-return",
    "program@execute@builtin@builtin-float-frexp-1.0.generated",
    "program@execute@builtin@builtin-long-mad_sat-1.0.generated",
    "program@execute@image-read-2d",
    "program@execute@vstore@vstorea_half-float-local",
]


def find_piglit() -> Path:
    for profile in Path("/usr/lib").glob("*/piglit/tests/cl.xml.gz"):
        return profile.parents[1]
    sys.exit("piglit is missing. Run scripts/setup, or install the package piglit.")


def judge(finished: suite.Finished) -> str:
    """As piglit's own runner does, which takes the worst subtest for the whole."""
    result = re.search(r'^PIGLIT: \{"result": "(\w+)"', finished.stdout, re.MULTILINE)
    failed_subtest = re.search(r'^PIGLIT: \{"subtest".*"fail"', finished.stdout, re.MULTILINE)
    return "fail" if not result or failed_subtest or finished.returncode != 0 else result[1]


def cases(root: Path) -> list[suite.Case]:
    found = []
    for test in ElementTree.fromstring(gzip.decompress((root / "tests/cl.xml.gz").read_bytes())):
        options = {option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in test}
        program, *arguments = options.get("command") or ["cl-program-tester", root / options["filename"]]
        run = partial(suite.run_on_device, [root / "bin" / program, *arguments], judge, root,
                      environment={"PIGLIT_SOURCE_DIR": str(root)})
        found.append(suite.Case(test.attrib["name"], run))
    return found


if __name__ == "__main__":
    suite.main("piglit", cases(find_piglit()), QUICK)
