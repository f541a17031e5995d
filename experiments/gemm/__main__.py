from engine.support.entry import run_and_exit
from experiments.gemm.cli.main import main

run_and_exit(main)
