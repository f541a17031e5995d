"""Saving and loading options and generated kernels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from engine import loader
from engine.errors import ConfigError
from engine.support.settings_file import read_settings
from experiments.gemm.generator.kernel import GemmKernel, assembly, compile_source
from experiments.gemm.generator.rules import check_solution
from experiments.gemm.generator.solution import Solution
from experiments.gemm.generator.source import kernel_source
from experiments.kit.errors import InvalidPoint

FORMAT_VERSION = 1

# Every file that is saved for a kernel holds the kernel's name.
_MARK_OF_OURS = b"RRGEMM_"


def to_yaml(values: Mapping[str, Any]) -> str:
    return yaml.safe_dump({"version": FORMAT_VERSION, **values}, sort_keys=False)


def read_options(path: Path) -> dict[str, Any]:
    try:
        options = read_settings(path, "file of options")
    except ConfigError as error:
        raise InvalidPoint(str(error)) from None
    if _is_rocrollers(options):  # its version is a git commit
        return options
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


def has_solution(path: Path) -> bool:
    """Whether a solution of ours was saved with this file."""
    description = _description_of(path)
    return description.is_file() and not _is_rocrollers(read_options(description))


def load_kernel(path: Path) -> GemmKernel:
    """From any one of a kernel's files. Source and assembly are built again, with their edits."""
    description = _description_of(path)
    options = read_options(description)
    if _is_rocrollers(options):
        raise InvalidPoint(
            f"{description} is rocRoller's, whose kernels take other arguments than ours; "
            f"--config {description} generates ours with the same options"
        )
    solution = Solution.from_options(options)
    check_solution(solution)
    if path.suffix == ".hip":
        code_object = compile_source(path.read_text(), solution, path)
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


def _description_of(path: Path) -> Path:
    return path if path.suffix == ".yml" else path.with_suffix(".yaml")


def _is_rocrollers(options: Mapping[str, Any]) -> bool:
    return "architecture" in options or "mac_m" in options


def _describes(path: Path, solution: Solution) -> bool:
    """A file that already says the same, such as the user's --config, is left as it is."""
    try:
        return Solution.from_options(read_options(path)) == solution
    except (OSError, InvalidPoint):
        return False
