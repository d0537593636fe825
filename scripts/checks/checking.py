"""What the checks share. Each takes the root of a tree, and yields one line for each thing that is wrong in it."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

C_FAMILY = (".c", ".cpp", ".h", ".hpp", ".def", ".S")
PRODUCT_FOLDERS = ("firmware", "kmd", "lib", "protocol", "tools")


def files_in(root: Path) -> Iterator[Path]:
    """Every file, relative to the root, outside build trees and hidden folders."""
    for parent, folders, names in os.walk(root):
        at_root = Path(parent) == root
        folders[:] = sorted(name for name in folders
                            if not name.startswith((".", "__")) and not (at_root and name.startswith("build")))
        yield from (Path(parent, name).relative_to(root) for name in sorted(names))


def product_sources(root: Path, suffixes: tuple[str, ...] = C_FAMILY) -> list[Path]:
    """Without tests, benchmarks and examples, which may use anything."""
    return [file for file in files_in(root) if file.parts[0] in PRODUCT_FOLDERS and file.suffix in suffixes]


def blank_out(pattern: str, text: str) -> str:
    """Removes what matches, but keeps its line ends, so that line numbers stay."""
    return re.sub(pattern, lambda match: "\n" * match[0].count("\n"), text, flags=re.MULTILINE | re.DOTALL)


def matches(pattern: str, text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, with the number of its line."""
    for match in re.finditer(pattern, text, re.MULTILINE):
        yield text.count("\n", 0, match.start()) + 1, match


def main(check: Callable[[Path], Iterable[str]]) -> None:
    """Checks the tree that the command line names, or else this one."""
    problems = list(check(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]))
    for problem in problems:
        print(problem)
    sys.exit(1 if problems else 0)
