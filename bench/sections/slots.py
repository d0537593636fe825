"""The three modes of RVX_VECTORIZE, compared in slots."""

import math

import slot_counts
from common import SHAPES, WORKLOADS, Report, table
from slot_counts import Counts

TITLE = "Generated code"
PLACE = 10

METHOD = """
[Slots](profiling.md#slots) are counted by `rvx prof` for one launch of each kernel on the default device with two
harts, dispatch included, and each result is checked against NumPy. `off` has no vector code, `loop` leaves the
work-item loops to LLVM's loop vectoriser, and `auto` is the default. The workloads are in
`bench/workloads`, the other shapes in `bench/shapes`. The vectoriser was tuned on both sets, for cycles. It spends
more slots wherever that saves cycles, as with segment accesses.

`loop` is a weak baseline where a kernel sums products in a loop, as the `gemm`, `gemv` and `spmv` kernels do. LLVM's
loop vectoriser could take such a sum only by rounding each product, which would change the result, so it stays scalar.

![Times fewer slots than off, for loop and auto](slots.svg)
"""


def chart(counts: Counts) -> str:
    left, step, row, top = 130, 100, 26, 44
    largest = max(slots["off"] / slots["auto"] for slots in counts.values())
    ticks = range(math.ceil(math.log2(largest)) + 1)
    width, height = left + step * ticks[-1] + 50, top + row * len(counts) + 8
    colours = {"loop": "#b5b5b5", "auto": "#1f6fb2"}
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
             ' font-family="sans-serif" font-size="12">', '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{left}" y="16">Times fewer slots than off: <tspan fill="#777">loop</tspan> and'
             f' <tspan fill="{colours["auto"]}">auto</tspan></text>']
    for tick in ticks:
        x = left + step * tick
        parts.append(f'<path d="M{x} {top - 4}V{height - 8}" stroke="#ddd"/>'
                     f'<text x="{x}" y="{top - 8}" text-anchor="middle">{2 ** tick}</text>')
    for index, (name, slots) in enumerate(sorted(counts.items(), key=lambda item: item[1]["auto"] / item[1]["off"])):
        y = top + row * index
        parts.append(f'<text x="{left - 8}" y="{y + 15}" text-anchor="end">{name}</text>')
        for offset, (mode, colour) in enumerate(colours.items()):
            length = max(1.0, step * math.log2(slots["off"] / slots[mode]))
            parts.append(f'<rect x="{left}" y="{y + 1 + 10 * offset}" width="{length:.0f}" height="10" fill="{colour}"/>')
    return "\n".join([*parts, "</svg>\n"])


def measure() -> Report:
    report = Report([], METHOD)
    sets = {}
    for label, script in [("workloads", WORKLOADS), ("other shapes", SHAPES)]:
        counts, remarks = slot_counts.count(script)
        sets[script.stem] = counts
        report.targets += slot_counts.targets(counts, label)
        rows = [[name, *(f"{slots[mode]:,}" for mode in slot_counts.MODES), f"{slots['off'] / slots['auto']:.1f}",
                 f"{slots['loop'] / slots['auto']:.1f}", remarks[name]] for name, slots in counts.items()]
        report.details += "\n" + table([label, "off", "loop", "auto", "off / auto", "loop / auto", "remark"], rows) + "\n"
    report.files = {"docs/slots.svg": chart(sets[WORKLOADS.stem])}
    return report
