from engine.commands.cli import main
from engine.support.entry import run_and_exit

run_and_exit(main)
