"""Building and running one point of a command."""

import os
import re
import shutil
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.check.findings import report, unaccepted
from engine.errors import CheckError
from engine.runtime.session import Session, build_environment, launcher_folder
from experiments.kit.command.lines import PLACEHOLDER, as_text, names_in, shell_script
from experiments.kit.command.reading import COMBINATIONS, Tally, output_pattern, printed_times
from experiments.kit.command.shell import run_script
from experiments.kit.command.workspace import Workspace
from experiments.kit.definition import Outcome, Program
from experiments.kit.errors import CommandError, WrongResult
from experiments.kit.hooks import files_in, watching
from experiments.kit.named_files import matching_files
from experiments.kit.parameter import Point, Value
from experiments.kit.watch import Kind, Watch

GPU_PREFIX = "gpu."
_SCRIPT = re.compile(r"(/(GNU)?[mM]akefile[^/]*|\.mk|\.sh)$")
_VARIABLE = re.compile(r"\$[{(]?([A-Z][A-Z0-9_]*)\b")
_NOT_SETTINGS = re.compile(r"(OLD)?PWD|SHLVL|SHELL|PATH|TMPDIR|SLURM_.*|WAVESWEEP_.*")
# Compilers, make and CMake read these without being told to.
_BUILD_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "CPATH")
_MISSING_FILE = re.compile(r"no such file|not found|no rule to make|cannot find", re.IGNORECASE)
_SHOWN_LINES, _SHOWN_CHARACTERS = 3, 300


@dataclass(frozen=True)
class Recipe:
    """What the YAML file says. docs/commands.md explains the fields."""

    run: str
    build: str = ""
    time: str = ""
    kernels: Sequence[str] = ("*",)
    combine: str = ""
    expect: str = ""
    files: Sequence[str] | None = None
    pad: int = 0
    allow_errors: bool = False

    @property
    def names(self) -> set[str]:
        return names_in(" ".join([self.build, self.run, self.time, self.expect, *self.kernels]))


class Command(Program):
    def __init__(self, recipe: Recipe, watch: Watch) -> None:
        self._recipe, self._watch = recipe, watch
        self._in_place = [each for each in recipe.files or () if os.path.isabs(each)]
        copied = recipe.files and [
            os.path.normpath(os.path.join(watch.folder, each))
            for each in recipe.files
            if not os.path.isabs(each)
        ]
        self.workspace = Workspace(watch, copied)
        self._lock = threading.Lock()

    def simulate(self, point: Point, fidelity: str, check: bool, accept: Sequence[str]) -> Outcome:
        recipe, arch = self._recipe, point.gpu.arch
        values = vars(point) | {GPU_PREFIX + name: x for name, x in point.gpu.to_dict().items()}
        tally = Tally(point.gpu, fidelity)
        with self._lock:
            sources = self.workspace.sources()
            settings = self._settings(sources)
            key = repr((shell_script(recipe.build, values), arch, settings))
            build = partial(self._build, values, arch, settings) if recipe.build else None
            with (
                self.workspace.built(sources, key, build),
                closing(Session(tally, recipe.pad, check, accept)) as session,
            ):
                status, output, _ = self._shell(
                    recipe.run, values, session.environment() | settings
                )
        self._check(tally, status, output)
        if recipe.expect and not output_pattern(recipe.expect, values).search(output):
            raise WrongResult(f"the output lacks '{recipe.expect}'. {_gist(output)}")
        return self._outcome(tally, output, values)

    def _build(
        self, values: Mapping[str, Value], arch: str, settings: dict[str, str]
    ) -> Iterable[str]:
        # Objects that lie among the user's files were built with other parameters.
        variables = build_environment(arch) | settings | {"MAKEFLAGS": "B"}
        status, output, elsewhere = self._shell(self._recipe.build, values, variables)
        if status:
            raise _failure("build", status, output)
        return elsewhere

    def _settings(self, sources: Iterable[str]) -> dict[str, str]:
        """The variables that the commands name. A node that lacks one gets the driver's."""
        scripts = (
            Path(path).read_text("utf-8", "replace") for path in filter(_SCRIPT.search, sources)
        )
        text = "\n".join([self._recipe.build, self._recipe.run, *scripts])
        names = {*_BUILD_VARIABLES, *_VARIABLE.findall(text)}
        settings = {}
        with watching(self._watch):
            for name in sorted(name for name in names if not _NOT_SETTINGS.fullmatch(name)):
                self._watch.notice(Kind.VARIABLE, name)
                if (value := os.environ.get(name)) is not None:
                    settings[name] = value
        return settings

    def _shell(
        self, template: str, values: Mapping[str, Value], variables: dict[str, str]
    ) -> tuple[int, str, set[str]]:
        """The exit status, the output, and the files that were used outside the copy."""
        script, texts = shell_script(template, values)
        included = self.workspace.scratch / "included"
        included.write_bytes(b"")
        variables = variables | texts
        variables["PATH"] = f"{launcher_folder('wavesweep')}{os.pathsep}{variables['PATH']}"
        variables |= {"CC_PRINT_HEADERS": "1", "CC_PRINT_HEADERS_FILE": str(included)}
        status, output = run_script(script, self.workspace.folder, variables)
        headers = map(os.fsdecode, set(included.read_bytes().splitlines()))
        elsewhere = self._used_elsewhere([script, *texts.values()], headers)
        for path in elsewhere:
            self._watch.notice(Kind.FILE, path)
        return status, output.replace(str(self.workspace.root), ""), elsewhere

    def _used_elsewhere(self, texts: list[str], headers: Iterable[str]) -> set[str]:
        """Those that the lines name or include by an absolute path, and the programs on PATH."""

        def is_input(path: str) -> bool:
            is_outside = os.path.isabs(path) and not path.startswith(str(self.workspace.scratch))
            return is_outside and self._watch.is_input(path) and os.path.isfile(path)

        words = [*texts, *map(os.path.expanduser, os.path.expandvars(texts[0]).split())]
        programs = {"hipcc", *re.findall(r"(?<![^\s=;(])[\w+][\w.+-]*(?!\S)", texts[0])}
        declared = [path for pattern in self._in_place for path in matching_files(pattern)]
        return {
            *files_in(words, os.devnull, is_input),
            *map(os.path.normpath, filter(is_input, headers)),
            *filter(None, map(shutil.which, programs - {"wavesweep"})),
            *filter(os.path.isfile, declared),
        }

    def _check(self, tally: Tally, status: int, output: str) -> None:
        if found := unaccepted(tally.findings or []):
            raise CheckError(report(found), found)
        if tally.first_fault:
            raise CommandError(tally.first_fault)
        if status:
            raise _failure("run", status, output)
        if not tally.programs:
            raise CommandError("`run` never used the simulated GPU")
        # A launch that was refused takes no time, and would be the sweep's fastest point.
        if tally.first_refusal and not self._recipe.allow_errors:
            raise CommandError(
                f"{tally.first_refusal}. If that is as meant, set allow_errors: true."
            )

    def _outcome(self, tally: Tally, output: str, values: Mapping[str, Value]) -> Outcome:
        recipe = self._recipe
        verified = bool(recipe.expect) or None
        if not tally.is_timed:
            return Outcome(None, "functional", verified, tally.instructions, {})
        if recipe.time:
            kernels, time_ms = list(tally.launches.values()), self._printed_time(output, values)
        else:
            fill = partial(PLACEHOLDER.sub, lambda match: as_text(values.get(match[1], match[1])))
            kernels = tally.kernels(list(map(fill, recipe.kernels)))
            time_ms = sum(COMBINATIONS[recipe.combine or "sum"](each.times_ms) for each in kernels)
        heaviest = max(kernels, key=lambda each: sum(each.times_ms), default=None)
        counters = dict(heaviest.longest.counters) if heaviest else {}
        counters |= {"notes": "; ".join(tally.remarks)} if tally.remarks else {}
        errors = [each.sampling_error for each in kernels if each.sampling_error is not None]
        used, error = "sampled" if errors else "full", max(errors, default=None)
        return Outcome(time_ms, used, verified, tally.instructions, counters, error)

    def _printed_time(self, output: str, values: Mapping[str, Value]) -> float:
        recipe = self._recipe
        times = printed_times(output_pattern(recipe.time, values), output)
        if not times:
            raise CommandError(f"the output lacks the time '{recipe.time}'. {_gist(output)}")
        if len(times) > 1 and not recipe.combine:
            raise CommandError(
                f"the output has {len(times)} times like '{recipe.time}'. Narrow the pattern, or "
                f"set `combine` to one of {', '.join(COMBINATIONS)}."
            )
        return COMBINATIONS[recipe.combine or "first"](times)


def _failure(step: str, status: int, output: str) -> CommandError:
    gist = _gist(output)
    hint = "\nOnly the benchmark's `files` are there, by default its folder."
    return CommandError(
        f"`{step}` exited with {status}. {gist}{hint * bool(_MISSING_FILE.search(gist))}"
    )


def _gist(output: str) -> str:
    """A compiler's first errors, or else the last lines."""
    lines = output.strip().splitlines()
    shown = [line for line in lines if "error:" in line][:_SHOWN_LINES] or lines[-_SHOWN_LINES:]
    if not shown:
        return "It printed nothing."
    return "\n".join(["It printed:", *(line[:_SHOWN_CHARACTERS] for line in shown)])
