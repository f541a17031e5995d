"""The trivial point as a Hydra application, for `--multirun +x=range(N) +uri=URI`."""

import hydra
from omegaconf import DictConfig

from tools.speed.orchestration.rival import run_and_log


@hydra.main(version_base="1.3")
def main(config: DictConfig) -> None:
    run_and_log(config.x, config.uri)


if __name__ == "__main__":
    main()
