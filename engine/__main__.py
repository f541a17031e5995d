import signal
import sys

from engine.commands.cli import main

signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when piped to `head`
sys.exit(main(sys.argv[1:]))
