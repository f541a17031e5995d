"""Reading and checking the YAML file that makes a command a benchmark."""

import dataclasses
import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import engine
from engine.commands.cli import byte_count
from engine.support.settings_file import read_settings
from engine.support.spelling import parse_quantity, suggestion
from experiments.kit.command.lines import names_in, shell_script
from experiments.kit.command.program import GPU_PREFIX, Command, Recipe
from experiments.kit.command.reading import COMBINATIONS, UNITS_MS, output_pattern
from experiments.kit.definition import Benchmark
from experiments.kit.errors import BenchmarkError
from experiments.kit.hooks import watching
from experiments.kit.named_files import matching_files
from experiments.kit.parameter import Parameter, Value
from experiments.kit.watch import Watch

_PARAMETER_KEYS = ("default", "meaning", "low", "high", "choices")


def load_command(path: Path) -> Benchmark:
    watch = Watch(path.parent)
    try:
        with watching(watch):
            content = read_settings(path, "benchmark file")
    except engine.ConfigError as error:
        raise BenchmarkError(str(error)) from None
    try:
        description = str(content.pop("description", None) or "")
        parameters = _parameters(content.pop("parameters", None) or {})
        recipe = _recipe(content)
        _check_placeholders(recipe, {name: each.default for name, each in parameters.items()})
        command = Command(recipe, watch)
        _check_files(recipe, command, path.parent)
        return Benchmark(
            command,
            parameters,
            can_sample=True,  # the runtime computes every output, whatever it times
            name=path.stem,
            description=description or recipe.run.partition("\n")[0],
            watch=watch,
        )
    except ValueError as error:
        raise BenchmarkError(f"{path}: {error}") from None


def _words(value: Any) -> list[str]:
    words = value if isinstance(value, list) else [value]
    if not words or any(isinstance(each, list | dict) or each is None for each in words):
        raise ValueError("expected text. Put it in quotes if it starts with `{` or holds `: `.")
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in words]


def _text(value: Any) -> str:
    if isinstance(value, list):
        raise ValueError("expected one pattern. Put it in quotes if it starts with `[`.")
    return _words(value)[0].removesuffix("\n")


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["build", "run"], lambda value: "\n".join(_words(value))),
    **dict.fromkeys(["time", "expect"], _text),
    "kernels": _words,
    "files": lambda value: list(map(os.path.expanduser, _words(value))),
    "combine": Parameter("sum", choices=list(COMBINATIONS)).parse,
    "pad": lambda value: byte_count(str(value)),
    "allow_errors": Parameter(False).parse,
}


def _recipe(content: dict[str, Any]) -> Recipe:
    if content.keys() & {"grid", "cases"}:
        raise ValueError(
            "a benchmark has no grid. Put that in a sweep file, or in grid.NAME=[...]."
        )
    fields = {}
    for key, value in content.items():
        if key not in _READERS:
            hint = suggestion(key, [*_READERS, "parameters", "description"])
            raise ValueError(f"unknown key '{key}'; {hint}")
        try:
            fields[key] = _READERS[key](value)
        except (ValueError, ArgumentTypeError) as error:
            raise ValueError(f"{key}: {error}") from None
    if not fields.get("run", "").strip():
        raise ValueError("`run` must give the command, as in `run: ./program {size}`")
    if re.search(r"\bwavesweep\s+exec\b", fields["run"]):
        raise ValueError("`run` has the point's GPU already. Leave out `wavesweep exec`.")
    if "time" in fields and "kernels" in fields:
        raise ValueError("the time comes from either `time` or `kernels`, not both")
    return Recipe(**fields)


def _parameters(declared: Any) -> dict[str, Parameter]:
    if not isinstance(declared, dict):
        raise ValueError("`parameters` must hold `name: default` lines")
    parameters = {}
    for name, entry in declared.items():
        try:
            if not isinstance(name, str):
                raise ValueError("YAML does not read this name as text. Put it in quotes.")
            parameters[name] = _parameter(entry if isinstance(entry, dict) else {"default": entry})
        except ValueError as error:
            raise ValueError(f"parameters: {name}: {error}") from None
    return parameters


def _parameter(entry: dict[str, Any]) -> Parameter:
    for key in entry.keys() - _PARAMETER_KEYS:
        raise ValueError(f"unknown key '{key}'; {suggestion(key, _PARAMETER_KEYS)}")
    choices = entry.get("choices", [])
    if not isinstance(choices, list):
        raise ValueError("`choices` must be a list")
    default = entry.get("default", choices[0] if choices else None)
    if not isinstance(default, Value):
        raise ValueError("expected one default. The values to sweep go in grid.NAME=[...].")
    plain = Parameter(_typed(default), str(entry.get("meaning", "")))
    bounds = {key: _typed(entry[key]) for key in ("low", "high") if key in entry}
    if bounds and not all(
        isinstance(each, int | float) for each in (plain.default, *bounds.values())
    ):
        raise ValueError("`low` and `high` are for numbers")
    parameter = dataclasses.replace(plain, choices=list(map(plain.parse, choices)), **bounds)
    parameter.parse(parameter.default)
    return parameter


def _typed(value: Any) -> Any:
    """YAML takes 1e6 and 4KiB for text."""
    if isinstance(value, str):
        with suppress(ValueError):
            number = parse_quantity(value)
            return int(number) if number == int(number) else float(number)
    return value


def _check_placeholders(recipe: Recipe, defaults: dict[str, Value]) -> None:
    chip = engine.load_gpu(engine.gpu_names()[0]).to_dict()
    values = defaults | {GPU_PREFIX + name: value for name, value in chip.items()}
    in_lines = names_in(f"{recipe.build} {recipe.run}")
    for name in sorted(((recipe.names - UNITS_MS.keys()) | in_lines) - values.keys()):
        hint = suggestion(name, values if name.startswith(GPU_PREFIX) else defaults)
        raise ValueError(f"{{{name}}} is no parameter ({{{{{name}}}}} gives it as text); {hint}")
    for name in sorted(defaults.keys() - recipe.names):
        raise ValueError(f"nothing uses the parameter {name}. Write {{{name}}} where it belongs.")
    shell_script(recipe.build, values), shell_script(recipe.run, values)
    if recipe.time and not names_in(recipe.time) & UNITS_MS.keys():
        raise ValueError("`time` must mark the number with its unit: {s}, {ms}, {us} or {ns}")
    for key, template in {"time": recipe.time, "expect": recipe.expect}.items():
        try:
            output_pattern(template, values)
        except re.error as error:
            raise ValueError(f"{key} is no regular expression: {error.msg}") from None


def _check_files(recipe: Recipe, command: Command, folder: Path) -> None:
    command.workspace.sources()
    with watching(Watch(folder)):
        for each in recipe.files or ():
            if not any(matching_files(os.path.normpath(folder / each))):
                raise ValueError(f"files: there is nothing like {each} in {folder}")
