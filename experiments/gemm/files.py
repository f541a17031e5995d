"""Saving and loading options and generated kernels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from engine import loader
from experiments.errors import InvalidPoint
from experiments.gemm.kernel import GemmKernel, assembly
from experiments.gemm.rules import check_solution
from experiments.gemm.solution import Solution
from experiments.gemm.source import kernel_source

FORMAT_VERSION = 1

# Every file that is saved for a kernel holds the kernel's name.
_MARK_OF_OURS = b"RRGEMM_"


def to_yaml(values: Mapping[str, Any]) -> str:
    return yaml.safe_dump({"version": FORMAT_VERSION, **values}, sort_keys=False)


def read_options(path: Path) -> dict[str, Any]:
    try:
        options = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InvalidPoint(f"{path} is not valid YAML: {error}") from None
    if not isinstance(options, dict):
        raise InvalidPoint(f"{path} must hold `option: value` lines")
    version = options.pop("version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InvalidPoint(f"{path} has version {version}; this program reads {FORMAT_VERSION}")
    return options


def save_kernel(
    kernel: GemmKernel, assembly_path: Path | None, code_path: Path | None, yaml_path: Path | None
) -> list[Path]:
    """Write source, assembly, code object and solution. Paths not given follow from the others."""
    named = [path for path in (code_path, assembly_path, yaml_path) if path]
    first = named[0] if named else Path(f"{kernel.name}.co")
    solution = kernel.solution
    description = f"# {kernel.name}\n{to_yaml(solution.to_options())}".encode()
    contents = [
        (first.with_suffix(".hip"), kernel_source(solution).encode()),
        (assembly_path or first.with_suffix(".s"), assembly(solution).encode()),
        (code_path or first.with_suffix(".co"), kernel.code_object),
    ]
    # Loading looks for the solution beside the file that it is given.
    places = dict.fromkeys([*(path.with_suffix(".yaml") for path, _ in contents), yaml_path])
    contents += [(path, description) for path in places if path and not _describes(path, solution)]
    paths = [path for path, _ in contents]
    for path in paths:
        if paths.count(path) > 1:
            raise InvalidPoint(f"--asm, --co and --yaml would put two files at {path}")
        if path not in named and path.exists() and _MARK_OF_OURS not in path.read_bytes():
            raise InvalidPoint(f"{path} is in the way and was not generated; choose another name")
    for path, content in contents:
        write_file(path, content)
    return paths


def load_kernel(path: Path) -> GemmKernel:
    """From any one of a kernel's files. Source and assembly are built again, with their edits."""
    description = path if path.suffix == ".yml" else path.with_suffix(".yaml")
    solution = Solution.from_options(read_options(description))
    check_solution(solution)
    if path.suffix == ".hip":
        code_object = loader.compile_hip(path.read_text(), solution.arch, filename=path)
    elif path.suffix == ".s":
        code_object = loader.assemble(path.read_text(), solution.arch, filename=path)
    else:
        code_object = (path.with_suffix(".co") if path == description else path).read_bytes()
    kernel = GemmKernel(solution, code_object)
    if kernel.name not in loader.load_code_object(code_object, solution.arch).kernels:
        raise InvalidPoint(f"{description} describes another kernel than the one saved with it")
    return kernel


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _describes(path: Path, solution: Solution) -> bool:
    """A file that already says the same, such as the user's --config, is left as it is."""
    try:
        return Solution.from_options(read_options(path)) == solution
    except (OSError, InvalidPoint):
        return False
