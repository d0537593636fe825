"""Refuses a CMake file that changes a target which another file defines. A target's own file says all that it needs."""

import re
from collections.abc import Iterator
from pathlib import Path

import checking

DEFINES = r"\b(?:add_(?:library|executable|custom_target)|ExternalProject_Add|rvx_(?!own_code\b)\w+)\(\s*([^\s)]+)"
CHANGES = (r"\b(?:(?:target_\w+|add_dependencies|set_target_properties|rvx_own_code)\("
           r"|(?:set_property|add_custom_command)\(\s*TARGET\s)\s*([^\s)]+)")
COMMENT = r"^[ \t]*#[^\n]*"
FUNCTION = r"^function\(.*?^endfunction\(\)"
VARIABLE = r"\$\{\w+\}"


def expand(name: str, code_before: str) -> list[str]:
    """The targets that a name stands for, if it is the variable of a loop over plain words."""
    loops: list[tuple[str, str]] = re.findall(r"foreach\((\w+)((?: [\w+-]+)+)\)", code_before)
    return {f"${{{variable}}}": words.split() for variable, words in loops}.get(name, [name])


def pattern_of(name: str) -> str:
    """A definition such as `rvx_part_${name}` covers every name of that form. A variable alone covers only itself."""
    pieces = [name] if re.fullmatch(VARIABLE, name) else re.split(VARIABLE, name)
    return ".+".join(map(re.escape, pieces))


def check(root: Path) -> Iterator[str]:
    for file in checking.files_in(root):
        if file.name != "CMakeLists.txt" and file.suffix != ".cmake":
            continue
        code = checking.blank_out(COMMENT, (root / file).read_text())
        defined = [pattern_of(name) for name in re.findall(DEFINES, code)]
        # A function acts on behalf of the file that calls it.
        for line, match in checking.matches(CHANGES, checking.blank_out(FUNCTION, code)):
            # A name with "::" is imported from a package that this file has loaded, such as Debian's Kokkos.
            if "::" in match[1] or pattern_of(match[1]) in defined:
                continue
            for target in expand(match[1], match.string[:match.start()]):
                if not any(re.fullmatch(pattern, target) for pattern in defined):
                    yield f"{file}:{line}: changes the target {target}; do that in the file that defines it"


if __name__ == "__main__":
    checking.main(check)
