"""Refuses a relative link in a Markdown file that leads to no file or heading, and a page that the README lacks."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import checking

CODE_BLOCK = r"^[ \t]*```.*?^[ \t]*```"
CODE_SPAN = r"`[^`\n]*`"


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings. The second heading with the same words gets "-1"."""
    seen: Counter[str] = Counter()
    anchors = set()
    for _, heading in checking.matches(r"^#+ (.*)", checking.blank_out(CODE_BLOCK, page.read_text())):
        words = re.sub(r"\]\(.*?\)", "", heading[1]).strip().lower()
        anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


def check(root: Path) -> Iterator[str]:
    pages = [file for file in checking.files_in(root) if file.suffix == ".md"]
    in_readme = set()
    for page in pages:
        prose = checking.blank_out(CODE_SPAN, checking.blank_out(CODE_BLOCK, (root / page).read_text()))
        for line, link in checking.matches(r"\]\(([^\s)]+)[^)]*\)", prose):
            address = urlsplit(link[1])
            if address.scheme:
                continue
            target = Path(os.path.normpath(page.parent / unquote(address.path))) if address.path else page
            if page == Path("README.md"):
                in_readme.add(target)
            if not (root / target).exists():
                yield f"{page}:{line}: there is no {target}"
            elif address.fragment and target.suffix == ".md" and address.fragment not in anchors_of(root / target):
                yield f"{page}:{line}: {target} has no heading for #{address.fragment}"
    for page in pages:
        if page.parts[0] == "docs" and page not in in_readme:
            yield f"README.md: its table of pages lacks {page}"


if __name__ == "__main__":
    checking.main(check)
