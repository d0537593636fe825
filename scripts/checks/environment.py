"""Refuses product code that reads the environment by itself, and not through the table of options."""

import re
from collections.abc import Iterator
from pathlib import Path

import checking

TABLE = Path("lib/support/include/rvx/support/options.def")
READERS = (Path("lib/support/options.cpp"), Path("lib/support/programs.cpp"))

WAYS_TO_READ = (r"\b(?:secure_)?getenv\b|\b_*environ\b|\bpocl_get_\w+_option\b|\bpocl_is_option_set\b"
                r"|\bGetEnv\b|\benvname\b")  # the last two are LLVM's and CLI11's
READ_IN_PYTHON = r"""(?:environ(?:\[|\.get\()|getenv\()["'](\w+)"""
COMMENT_OR_STRING = r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"'


def check(root: Path) -> Iterator[str]:
    for source in checking.product_sources(root):
        # The stand-ins for PoCL's headers define its functions for options, so that its passes read nothing.
        if source not in READERS and "standins" not in source.parts:
            code = checking.blank_out(COMMENT_OR_STRING, (root / source).read_text())
            for line, match in checking.matches(WAYS_TO_READ, code):
                yield f"{source}:{line}: {match[0]} reads the environment; add a row to {TABLE} and call that"

    # A script cannot call the table, but what it reads must have a row.
    known = re.findall(r'^RVX_\w+\(\w+, "(\w+)"', (root / TABLE).read_text(), re.MULTILINE)
    for script in checking.product_sources(root, (".py",)):
        for line, match in checking.matches(READ_IN_PYTHON, (root / script).read_text()):
            if match[1] not in known:
                yield f"{script}:{line}: {match[1]} has no row in {TABLE}"


if __name__ == "__main__":
    checking.main(check)
