"""The test suite's storms of faults, for as many rounds as you like: `python -m benchmarks.faults`.

It needs what the tests need: their tools, PostgreSQL, Redis and SeaweedFS.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

MODULES = {"one-machine": "tests/faults/test_one_machine.py", "cluster": "tests/faults/test_cluster.py"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="decides the faults' order and moments (1)")
    parser.add_argument("--rounds", type=int, default=20, help="each brings every fault once (20)")
    parser.add_argument("--only", choices=MODULES, help="one set-up instead of both")
    options = parser.parse_args()
    modules = [MODULES[options.only]] if options.only else MODULES.values()
    # With CI set, a server that is absent fails the run instead of skipping it.
    storm = {
        "CBIR_TEST_FAULT_SEED": str(options.seed),
        "CBIR_TEST_FAULT_ROUNDS": str(options.rounds),
        "CI": "1",
    }
    command = [sys.executable, "-m", "pytest", "--quiet", "--capture=no", "-k", "storm", *modules]
    return subprocess.call(command, cwd=Path(__file__).resolve().parent.parent, env=os.environ | storm)


if __name__ == "__main__":
    sys.exit(main())
