"""Finding aiter's files, and the GEMM kernels that it lists."""

import csv
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engine.support.spelling import suggestion
from experiments import InvalidPoint

# By the type of the inputs: the folder of the kernels, and how their names begin.
FAMILIES = {
    "bf16": ("bf16gemm", "bf16gemm_"),
    "fp4": ("f4gemm", "f4gemm_"),
    "fp8": ("fp8gemm_blockscale", "fp8gemm_"),
    "int8": ("i8gemm", "I8gemm_"),
}
_KERNEL_COLUMNS = ("knlname", "coname", "tilem", "tilen", "splitk", "bpreshuffle")


@dataclass(frozen=True)
class Checkout:
    kernels: Path  # hsa/
    tables: Path  # aiter/configs/


@dataclass(frozen=True)
class AiterKernel:
    symbol: str
    file: Path
    tile_m: int
    tile_n: int
    splits_k: bool
    shuffles_b: bool
    takes_bias: bool


def installed_folder() -> str:
    """Where this Python has aiter, or nothing. Importing it would need torch and a GPU."""
    spec = importlib.util.find_spec("aiter")
    return str(Path(spec.origin).parent) if spec and spec.origin else ""


def find_checkout(folder: str) -> Checkout:
    """From a checkout's root, a site-packages folder, or the `aiter` package in either."""
    if not folder:
        raise InvalidPoint("aiter is not installed: give its folder, as in grid.aiter=PATH")
    given = Path(folder).expanduser().resolve()
    for root in (given, given.parent):
        for kernels in (root / "hsa", root / "aiter_meta" / "hsa"):
            if kernels.is_dir() and given.is_dir():
                return Checkout(kernels, root / "aiter" / "configs")
    raise InvalidPoint(f"{given} is no checkout or installation of aiter: it has no hsa folder")


def family_of(kernel: str) -> str:
    for family, (_, prefix) in FAMILIES.items():
        if kernel.startswith(prefix):
            return family
    prefixes = ", ".join(prefix for _, prefix in FAMILIES.values())
    raise InvalidPoint(f"kernel '{kernel}' must begin with one of {prefixes}")


def read_table(file: Path, needed: tuple[str, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by column name, in lower case and without underscores."""
    try:
        reader = csv.reader(file.read_text(encoding="utf-8-sig").splitlines(), strict=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise InvalidPoint(f"cannot read {file}: {error}") from None
    names = [name.lower().replace("_", "") for name in rows[0][1]] if rows else needed
    if missing := [name for name in needed if name not in names]:
        raise InvalidPoint(
            f"{file} must begin with aiter's header, with commas, but lacks '{missing[0]}'"
        )
    for line, cells in rows[1:]:
        if any(cells[len(names) :]):
            raise InvalidPoint(f"{file}, line {line}: {len(cells)} cells under {len(names)} names")
        yield (
            f"{file}, line {line}",
            dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)),
        )


@cache
def list_kernels(checkout: Checkout, arch: str) -> dict[str, AiterKernel]:
    """By the name of the code object, without `.co`."""
    kernels = {}
    for folder, _ in FAMILIES.values():
        for file in sorted((checkout.kernels / arch / folder).glob("*.csv")):
            for place, row in read_table(file, _KERNEL_COLUMNS):
                try:
                    tile = int(row["tilem"]), int(row["tilen"])
                    flags = (
                        bool(int(row.get(name, 0))) for name in ("splitk", "bpreshuffle", "bias")
                    )
                    kernel = AiterKernel(row["knlname"], file.parent / row["coname"], *tile, *flags)
                except ValueError as error:
                    raise InvalidPoint(f"{place}: {error}") from None
                kernels[kernel.file.stem] = kernel
    return kernels


def find_kernel(folder: str, arch: str, name: str) -> AiterKernel:
    kernels = list_kernels(find_checkout(folder), arch)
    if not kernels:
        raise InvalidPoint(f"the aiter in {folder} lists no GEMM kernel for {arch}")
    if name not in kernels:
        raise InvalidPoint(f"aiter has no kernel '{name}' for {arch}; {suggestion(name, kernels)}")
    if not kernels[name].file.is_file():
        raise InvalidPoint(f"aiter lists {kernels[name].file}, which does not exist")
    return kernels[name]
