"""What halves cost against floats."""

from common import BENCH, PYTHON, Report, Target, profile, table

TITLE = "Halves"
PLACE = 23
DEVICES = ["rv64gcv", "rva23"]
FIGURES = ["slots", "compute_cycles", "cycles"]

METHOD = """
Each kernel of `bench/halves` runs with `half` and with `float`, and the table has the first's cost over the second's.
Cycles come from the timing model. `rva23` converts halves with the instructions of Zvfhmin. `rv64gcv` has none: widening
a half takes 6 vector operations, and rounding a result takes 7 or 8, with subnormals, overflow and signed zeros exact.
So a product of halves, which must be rounded before it is added, takes 16 operations where floats take one multiply-add.
"""


def measure() -> Report:
    ratios = {}
    for device in DEVICES:
        kernels = profile([*PYTHON, BENCH / "halves/half_kernels.py"], RVX_DEVICE=device, RVX_FUSION="off")
        for name in sorted({each.rpartition("_")[0] for each in kernels}):
            ratios[device, name] = [kernels[f"{name}_half"][key] / kernels[f"{name}_float"][key] for key in FIGURES]
    targets = [Target(f"halves over floats on `rv64gcv`, in `{key}`, at worst",
                      max(row[column] for (device, _), row in ratios.items() if device == "rv64gcv"), 4, at_least=False)
               for column, key in enumerate(FIGURES)]
    rows = [[f"`{device}`", name, *(f"{each:.2f}" for each in row)] for (device, name), row in ratios.items()]
    return Report(targets, METHOD + "\n" + table(["device", "kernel", *FIGURES], rows))
