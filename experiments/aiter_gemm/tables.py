"""The times in aiter's tuning tables, as ground truth for sweeps."""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path

from engine import GpuConfig
from engine.support.files import write_atomically
from experiments import InvalidPoint
from experiments.aiter_gemm.checkout import family_of, find_checkout, list_kernels, read_table
from experiments.kit.parameter import Parameter, Value

_COLUMNS = ("cunum", "m", "n", "k", "splitk", "us", "kernelname")
_OUTPUTS = {"torch.bfloat16": "bf16", "torch.float32": "f32"}
_whole, _truth = Parameter(0).parse, Parameter(False).parse  # pandas may write 256 as 256.0

Row = dict[str, Value]


def measured_rows(folder: str, gpu: GpuConfig) -> list[Row]:
    """Those of hand-written kernels, on a GPU of the same architecture and number of CUs."""
    rows = list(_rows(folder, gpu))
    if not rows:
        raise InvalidPoint(
            f"the tables in {find_checkout(folder).tables} time no hand-written GEMM kernel on a "
            f"{gpu.arch} with {gpu.compute_units} CUs, as {gpu.name} is"
        )
    return rows


def write_ground_truth(rows: list[Row], file: Path) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(file, text.getvalue().encode())


def _rows(folder: str, gpu: GpuConfig) -> Iterator[Row]:
    checkout = find_checkout(folder)
    names = {kernel.symbol: name for name, kernel in list_kernels(checkout, gpu.arch).items()}
    fixed = {"benchmark": "aiter_gemm", "aiter": str(Path(folder).expanduser().resolve())}
    for file in sorted(checkout.tables.rglob("*tuned_gemm*.csv")):
        if "untuned" in file.name:
            continue
        for place, cells in read_table(file, _COLUMNS):
            is_ours = cells["kernelname"] in names and cells.get("gfx", gpu.arch) == gpu.arch
            try:
                if is_ours and _whole(cells["cunum"]) == gpu.compute_units:
                    row = _row(names[cells["kernelname"]], cells)
                    if 0 < float(row["kernel_us"]) < math.inf:  # tuners mark failures by -1 or inf
                        yield fixed | row
            except ValueError as error:
                raise InvalidPoint(f"{place}: {error}") from None


def _row(kernel: str, cells: dict[str, str]) -> Row:
    inputs, splits = family_of(kernel), _whole(cells["splitk"])
    output = cells.get("outdtype", "torch.bfloat16")
    if output not in _OUTPUTS:
        raise ValueError(f"outdtype is '{output}', not {' or '.join(_OUTPUTS)}")
    return {
        "kernel": kernel,
        "inputs": inputs,
        **{name: _whole(cells[name.lower()]) for name in "MNK"},
        "split_k": 2**splits if inputs == "fp4" else max(splits, 1),
        "bias": _truth(cells.get("bias", False)),
        "output": _OUTPUTS[output],
        "kernel_us": float(cells["us"] or "nan"),
    }
