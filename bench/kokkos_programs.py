"""What the sections about Kokkos share."""

from pathlib import Path
from typing import Any

KOKKOS_HEADERS = Path("/usr/include/trilinos")


def total(kernels: dict[str, dict[str, Any]], prefix: str, cost: str) -> int:
    """One loop of Kokkos may be several launches, whose labels start alike."""
    return sum(kernel[cost] for name, kernel in kernels.items() if name.startswith(prefix))
