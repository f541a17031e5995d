"""wavesweep exec."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from engine.check.findings import unaccepted
from engine.commands.checking import refuse_bad_options, save_if_asked
from engine.commands.profiling import deliver, what_is_wanted
from engine.commands.progress import showing
from engine.errors import ConfigError
from engine.gpu import load_gpu
from engine.loader.names import demangle
from engine.profile.recording import Recording
from engine.runtime.fidelity import check_fidelity
from engine.runtime.ledger import Ledger
from engine.runtime.session import Session, search_path
from engine.support.thread_count import check_threads

_NOT_FOUND, _NOT_RUNNABLE = 127, 126  # as a shell has them
_PASSED_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)


def execute(options: Namespace) -> int:
    command = options.words[options.words[:1] == ["--"] :]
    if not command:
        raise ConfigError("name a command, as in: wavesweep exec -- ./program")
    gpu = load_gpu(options.gpu)
    check_fidelity(gpu, options.fidelity)
    check_threads(options.threads)
    refuse_bad_options(options, options.check)
    wanted = what_is_wanted(options)
    if not shutil.which(command[0], os.F_OK, search_path()):  # before an earlier report is replaced
        hint = f"; did you mean ./{command[0]}?" if os.path.isfile(command[0]) else ""
        print(f"error: cannot run {command[0]}: not found{hint}", file=sys.stderr)
        return _NOT_FOUND
    ledger = Ledger(gpu, options.fidelity, options.report)
    ledger.recording = Recording(gpu, wanted.timeline) if any(wanted) else None
    session = Session(
        ledger, options.pad, options.check, options.accept, *wanted, threads=options.threads
    )
    with showing(partial(_progress, ledger)):
        status = _run(command, session.environment())
        session.close()
    if ledger.programs:
        with contextlib.suppress(OSError):  # a closed standard error leaves the status alone
            print(ledger.summary(), file=sys.stderr, flush=True)
    save_if_asked(options, ledger.findings or [])
    status = status or int(bool(unaccepted(ledger.findings or [])))
    ledger.close(status if status >= 0 else 128 - status)
    if ledger.recording:
        profile = deliver(ledger.recording, options)
        with contextlib.suppress(OSError):
            print(f"\n{profile}", file=sys.stderr, flush=True)
    if status < 0:
        _die_of(-status)
    return status


def _run(command: Sequence[str], environment: dict[str, str]) -> int:
    """The exit status, or minus the signal that ended it."""
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_RUNNABLE

    def pass_on(number: int, frame: object) -> None:
        if number in _PASSED_ON or not _is_in_the_foreground():
            child.send_signal(number)

    previous = {
        number: signal.signal(number, pass_on) for number in _PASSED_ON + _FROM_THE_KEYBOARD
    }
    try:
        return child.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_in_the_foreground() -> bool:
    """If so, the terminal sends the keyboard's signals to the command too."""
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _die_of(number: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would replace the command's
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _progress(ledger: Ledger) -> str:
    symbol, share = ledger.running
    if not symbol:
        return ""
    clock = f", {ledger.end_us / 1000:,.2f} ms simulated" if ledger.is_timed else ""
    return f"{ledger.dispatches:,} launches{clock}; {share:.0%} of {demangle(symbol)}"
