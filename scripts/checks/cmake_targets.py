"""Refuses a CMake file that changes a target which another file defines. A target's own file says all that it needs."""

import re
from collections.abc import Iterator
from pathlib import Path

import common

DEFINES = r"\b(?:add_(?:library|executable|custom_target)|ExternalProject_Add|rvx_(?!own_code\b)\w+)\(\s*([^\s)]+)"
CHANGES = (r"\b(?:(?:target_\w+|add_dependencies|set_target_properties|rvx_own_code)\("
           r"|(?:set_property|add_custom_command)\(\s*TARGET\s)\s*([^\s)]+)")
# A function acts on behalf of the file that calls it.
COMMENT_OR_FUNCTION = r"^[ \t]*#[^\n]*|^function\(.*?^endfunction\(\)"


def check(root: Path) -> Iterator[str]:
    for file in common.files_in(root):
        if file.name == "CMakeLists.txt" or file.suffix == ".cmake":
            code = common.blank_out(COMMENT_OR_FUNCTION, (root / file).read_text())
            defined = re.findall(DEFINES, code)
            for line, match in common.matches(CHANGES, code):
                # A name with "::" is imported from a package that this file has loaded, such as Debian's Kokkos.
                if match[1] not in defined and "::" not in match[1]:
                    yield f"{file}:{line}: changes the target {match[1]}; do that in the file that defines it"


if __name__ == "__main__":
    common.main(check)
