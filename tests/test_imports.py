import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A part may import only from those before it, so there can be no cycle.
LAYERS = {
    "": "engine experiments orchestrator",
    "engine": "errors support gpu isa loader emulator profile timing sampling check runtime "
    "commands",
    "experiments": "kit catalogue shared",
    "experiments.gemm": "errors problem generator buffers run library benchmark cli combinations",
    "orchestrator": "errors passwords processes text terminal point config results "
    "ground_truth cluster report tracking sweep calibrate tuning commands api",
}
SWEEP_MACHINERY = {"ray", "hydra", "omegaconf", "mlflow"}
PACKAGES = LAYERS[""].split()


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): list(imports_of(path))
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def part_of(name, parent):
    prefix = f"{parent}." if parent else ""
    return name.removeprefix(prefix).split(".")[0] if name.startswith(prefix) else None


def imported_by(parent):
    return {name for module, names in IMPORTS.items() if part_of(module, parent) for name in names}


@pytest.mark.parametrize("parent", LAYERS)
def test_imports_run_one_way(parent):
    rank = {part: place for place, part in enumerate(LAYERS[parent].split())}
    if parent != "experiments":  # which also has a folder for each benchmark
        parts = {part_of(module, parent) for module in IMPORTS} - {None, "__init__", "__main__"}
        assert parts == set(rank)
    backward = [
        f"{module} imports {name}"
        for module, names in IMPORTS.items()
        for name in names
        if rank.get(part_of(name, parent), -1) > rank.get(part_of(module, parent), len(rank))
    ]
    assert backward == []


def test_no_modules_import_each_other():
    def modules_in(names):
        return {
            each for name in names for each in (name, name.rpartition(".")[0]) if each in IMPORTS
        }

    graph = {module: modules_in(names) - {module} for module, names in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(IMPORTS)


@pytest.mark.parametrize("package", ["engine", "experiments"])
def test_the_simulator_knows_nothing_of_sweeps(package):
    assert not {name.split(".")[0] for name in imported_by(package)} & SWEEP_MACHINERY


def test_only_tuning_knows_of_gemm():
    knowing = {
        part_of(module, "orchestrator")
        for module, names in IMPORTS.items()
        if any(name.startswith("experiments.gemm") for name in names)
    }
    assert knowing - {None} == {"tuning"}


def test_only_public_parts_of_mlflow_are_used():
    used = {name for name in imported_by("orchestrator") if name.startswith("mlflow")}
    assert used
    assert all(re.fullmatch(r"mlflow(\.entities|\.exceptions)?\.[A-Z]\w+", name) for name in used)


def test_every_imported_library_is_declared():
    def canonical(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
    declared = {canonical(name) for names in (project["dependencies"], *extras) for name in names}
    providers = packages_distributions()
    libraries = {name.split(".")[0] for package in PACKAGES for name in imported_by(package)}
    undeclared = [
        library
        for library in libraries - {*PACKAGES, *sys.stdlib_module_names}
        if not declared & set(map(canonical, providers.get(library, [library])))
    ]
    assert undeclared == []
