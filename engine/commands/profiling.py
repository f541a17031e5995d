"""The profiler's options, which several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, NamedTuple

from engine.errors import ConfigError

if TYPE_CHECKING:
    from engine.profile.recording import Recording


class Wanted(NamedTuple):
    profiles: bool
    timeline: bool


def add_profile_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("profile").add_argument
    add("--profile", action="store_true", help="show the lines that cost most, and what would help")
    add("--listing", action="store_true", help="the same, and then every instruction's cost")
    add("--html", metavar="FILE.html", help="save the profile as a page")
    add("--timeline", metavar="FILE.json", help="save a trace that Perfetto opens")


def what_is_wanted(options: Namespace) -> Wanted:
    """Refuses bad options, before any work is done."""
    paths = [path for path in (options.html, options.timeline) if path is not None]
    wanted = Wanted(
        options.profile or options.listing or options.html is not None, options.timeline is not None
    )
    if any(wanted):
        from engine.profile.recording import output_path

        if options.fidelity == "functional":
            raise ConfigError(
                "a profile or a timeline needs timing: use --fidelity full or sampled"
            )
        if len(set(map(output_path, paths))) < len(paths):
            raise ConfigError("--html and --timeline name the same file")
    return wanted


def deliver(recording: "Recording", options: Namespace) -> str:
    """Saves the files that were asked for. Returns what to print."""
    parts = [recording.text(options.listing)] if options.profile or options.listing else []
    saved = []
    if options.html:
        recording.save_html(options.html)
        saved.append(f"Profile:  {options.html}")
    if options.timeline:
        recording.save_timeline(options.timeline)
        note = recording.timeline_note
        saved.append(f"Timeline: {options.timeline}{f' ({note})' * bool(note)}")
    return "\n\n".join(filter(None, [*parts, "\n".join(saved)]))
