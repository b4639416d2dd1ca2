"""The wall time of `--help`, of the demo on one and two cores, and of a rerun of it."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import command_cost


def least_wall(*arguments):
    return min(command_cost(arguments).wall for _ in range(3))


def main():
    print(f"| `neurofuse --help` | {least_wall('--help'):.2f} s |")
    with tempfile.TemporaryDirectory() as folder:
        command_cost(["demo", folder])  # This also compiles the kernels.
        (config,) = Path(folder).glob("*.yaml")
        print(f"| A rerun of the demo with nothing to do | {least_wall('run', config):.2f} s |")
        for cores in (1, 2):
            shutil.rmtree(Path(folder, "results"))
            wall = command_cost(["run", config, "--cores", cores]).wall
            print(f"| The demo with `--cores {cores}` | {wall:.1f} s |")


if __name__ == "__main__":
    main()
