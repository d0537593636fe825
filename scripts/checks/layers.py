"""Compares the tables of who may use what, in docs/architecture.md, with the #include lines of the product.

It refuses an include that the tables do not allow, a permission that nothing uses, a source that has no row, and a
cycle. The page itself says how the tables are read.
"""

import graphlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import checking

PAGE = Path("docs/architecture.md")
EVERY_FOLDER = "every folder"

# The outside libraries that the tables keep track of, by how their headers' names start.
LIBRARIES = {"LLVM": ("llvm/", "llvm-c/"), "Clang": ("clang/",), "LLD": ("lld/",), "PoCL": ("pocl",),
             "OpenCL": ("CL/",), "Kokkos": ("Kokkos", "impl/Kokkos"), "hwloc": ("hwloc",), "toml++": ("toml++/",),
             "JSON": ("nlohmann/",), "CLI11": ("CLI/",), "xxHash": ("xxhash",)}

Used = Path | str  # a file or folder of ours, or a key of LIBRARIES


def holds(path: Path, file: Path) -> bool:
    """A row's path is a folder, or a file's name without its suffix."""
    return file.is_relative_to(path) or file.with_suffix("") == path


@dataclass(eq=False)
class Row:
    line: int
    paths: list[Path]
    may_use: list[Used] = field(default_factory=list)
    has_used: set[Used] = field(default_factory=set)

    def __str__(self) -> str:
        return str(self.paths[0]) if self.paths else EVERY_FOLDER

    def holds(self, file: Path) -> bool:
        return any(holds(path, file) for path in self.paths)

    def permits(self, names: list[Used]) -> bool:
        """`names` are all that the thing which is used goes by."""
        matching = set(self.may_use) & set(names)
        self.has_used |= matching
        return bool(matching)


def read_rows(page: str) -> list[Row]:
    """The rows of each table whose last column is "may use". A folder in the first heading is the table's base."""
    rows: list[Row] = []
    for first_line, table in checking.matches(r"^\|(.*?)\|.*\| may use \|\n\|[-|]+\n((?:\|.*\n?)+)", page):
        base = Path(*re.findall(r"`(.+?)`", table[1]))
        cells = [[cell.strip() for cell in line.strip().split("|")[1:-1]] for line in table[2].splitlines()]
        own_names = {name for first, *_ in cells for name in re.findall(r"`(.+?)`", first)}
        for line, (first, *_, last) in enumerate(cells, first_line + 2):
            row = Row(line, [base / name for name in re.findall(r"`(.+?)`", first)])
            for word in filter(None, (word.strip() for word in last.split(","))):
                name = word.strip("`")
                row.may_use.append(word if name == word else base / name if name in own_names else Path(name))
            rows.append(row)
    return rows


def resolve(includer: Path, name: str, is_quoted: bool, sources: set[Path], public: list[Path]) -> Used | None:
    """What an include names, or None for a header of the system. It needs no build, so it follows our conventions:
    a name starts at a folder above the includer, or at one of the public folders."""
    above = list(includer.parents) if is_quoted else []
    for folder in [*above, *public]:
        if (file := Path(os.path.normpath(folder / name))) in sources:
            return file
    if name == "rvx/rvx_protocol.h":  # as it is installed
        return Path("protocol/rvx_protocol.h")
    for library, starts in LIBRARIES.items():
        if name.startswith(starts):
            return library
    if not is_quoted:
        return "PoCL" if name.endswith((".cc", ".cpp")) else None  # its passes are compiled by including their sources
    # CMake may have added another folder to the search. A bare name counts only within the includer's own part, since
    # PoCL's private headers have plain names too, such as "common.h".
    part = Path(*includer.parts[:2 if includer.parts[0] in ("lib", "tools") else 1])
    found = [file for file in sources if file.match(name) and ("/" in name or file.is_relative_to(part))]
    return min(found, key=lambda file: (not file.is_relative_to(part), file)) if found else "PoCL"


def check(root: Path) -> Iterator[str]:
    rows = read_rows((root / PAGE).read_text())
    sources = set(checking.product_sources(root))
    public = sorted({folder for source in sources for folder in source.parents if folder.name in ("include", "protocol")})
    for_all = [row for row in rows if not row.paths]
    users_of: dict[Row, dict[Row, str]] = {}  # with one include that shows each use

    def rows_of(file: Path) -> list[Row]:
        """From the outermost folder inwards."""
        return sorted((row for row in rows if row.holds(file)), key=lambda row: len(row.paths[0].parts))

    def is_divided(row: Row) -> bool:
        return any(other is not row and other.paths and row.holds(other.paths[0]) for other in rows)

    for source in sorted(sources):
        own = rows_of(source)
        if not own or is_divided(own[-1]):
            yield f"{source}: no row in {PAGE} holds this file"
            continue
        for line, include in checking.matches(r'^[ \t]*#[ \t]*include[ \t]*([<"])(.+?)[>"]', (root / source).read_text()):
            used = resolve(source, include[2], include[1] == '"', sources, public)
            theirs = rows_of(used) if isinstance(used, Path) else []
            if used is None or theirs == own:
                continue
            # A row that holds both ends says nothing about what goes on inside it.
            users = [row for row in own if row not in theirs]
            names: list[Used] = [used, *(path for row in theirs for path in row.paths)]
            if not any(row.permits(names) for row in [*reversed(users), *for_all]):
                what = theirs[-1] if theirs else used
                yield f"{source}:{line}: {own[-1]} may not use {what} ({include[2]}); see {PAGE}"
            if users and (targets := [row for row in theirs if row not in own]):
                users_of.setdefault(targets[0], {}).setdefault(users[0], f"{source}:{line}")

    for row in rows:
        for path in row.paths:
            if not (root / path).exists() and not any(holds(path, source) for source in sources):
                yield f"{PAGE}:{row.line}: there is no {path}"
        for allowed in row.may_use:
            if allowed not in row.has_used:
                yield f"{PAGE}:{row.line}: {row} does not use {allowed}; take it out"

    try:
        graphlib.TopologicalSorter(users_of).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        yield "a cycle: " + "; ".join(f"{user} uses {used} at {users_of[used][user]}"
                                      for user, used in zip(cycle, cycle[1:]))


if __name__ == "__main__":
    checking.main(check)
