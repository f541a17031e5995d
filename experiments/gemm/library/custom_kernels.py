"""The keys that a hand-written kernel's assembly file sets in the states that name it."""

import re
from pathlib import Path
from typing import Any

import yaml

_FOLDER = Path("tensilelite", "Tensile", "CustomKernels")
_METADATA = re.compile(r"^---$(.*?)^\.\.\.$", re.MULTILINE | re.DOTALL)
_INSTRUCTION_NUMBERS = 4


def find_custom_kernels(logic_path: Path) -> Path | None:
    """Their folder, if the logic file is part of a hipBLASLt checkout."""
    folders = (parent / _FOLDER for parent in logic_path.absolute().parents)
    return next(filter(Path.is_dir, folders), None)


def with_custom_keys(state: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """Without the kernel's file, the state stays as it is."""
    name = state.get("CustomKernelName")
    if not (name and folder and (path := folder / f"{Path(str(name)).name}.s").is_file()):
        return state
    metadata = _METADATA.search(path.read_text())
    try:
        keys = dict(yaml.load(metadata[1] if metadata else "", yaml.CSafeLoader)["custom.config"])
        keys.pop("ProblemType", None)  # it repeats the state's in another spelling
        keys["InternalSupportParams"] = state.get("InternalSupportParams", {}) | keys.get(
            "InternalSupportParams", {}
        )
        if len(keys.get("MatrixInstruction", ())) > _INSTRUCTION_NUMBERS:
            # The other numbers give the tile, which the state has already.
            keys["MatrixInstruction"] = keys["MatrixInstruction"][:_INSTRUCTION_NUMBERS]
            keys["ThreadTile"] = [1, 1]
    except (yaml.YAMLError, TypeError, KeyError):
        raise ValueError(f"{path} has no sound custom.config") from None
    return state | keys
