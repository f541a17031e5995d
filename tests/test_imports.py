import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SWEEP_MACHINERY = {"orchestrator", "ray", "hydra", "omegaconf", "mlflow"}
FORBIDDEN = {
    "engine": {"experiments", *SWEEP_MACHINERY},
    "engine/isa": {"engine.loader", "engine.emulator", "engine.timing"},
    "engine/loader": {"engine.emulator", "engine.timing"},
    "engine/emulator": {"engine.timing"},
    "experiments": SWEEP_MACHINERY,
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    files = list((ROOT / package).rglob("*.py"))
    assert files
    backward = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in files
        for name in imports_of(path)
        if any(f"{name}.".startswith(f"{forbidden}.") for forbidden in FORBIDDEN[package])
    ]
    assert backward == []
