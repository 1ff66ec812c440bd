"""Start-up beside `optuna --help`, and the wait for a first result beside a bare script.

python -m benchmarks.start_up
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.service_common import embedded
from tests.support.cluster import environment

REPEATS = 7
BIN = Path(sys.executable).parent
BARE_SCRIPT = """
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
model = make_pipeline(StandardScaler(), MLPClassifier())
print("best", cross_val_score(model, *load_iris(return_X_y=True), scoring="neg_log_loss").mean(), flush=True)
"""


def seconds_until(word, argv, **settings):
    """Until the command prints that word, with a new home."""
    with tempfile.TemporaryDirectory() as folder:
        env = environment(home=folder, **settings)
        started = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(argv, cwd=folder, env=env, **pipes) as process:
            assert any(word in line for line in process.stdout), argv
            elapsed = time.perf_counter() - started
            process.terminate()
            process.communicate()
        return elapsed


def compare(label, ours, peer):
    mine, theirs = map(statistics.median, zip(*((ours(), peer()) for _ in range(REPEATS)), strict=True))
    print(f"{label}: {mine:.2f} s against {theirs:.2f} s, {mine / theirs:.2f}x", flush=True)


def main():
    def optuna_help():
        return seconds_until("usage", [BIN / "optuna", "--help"])

    compare("--help", lambda: seconds_until("Usage", [BIN / "psoengine", "--help"]), optuna_help)
    with embedded() as cluster:
        server = cluster.server("--workers", 1)
        listing = [BIN / "psoengine", "list", "--json"]
        compare("list", lambda: seconds_until("[", listing, url=server.url, token=server.token), optuna_help)
    compare(
        "The first result of an MLP on Iris",
        lambda: seconds_until(", best", [BIN / "psoengine", "tune", "builtin:iris", "--estimator", "mlp"]),
        lambda: seconds_until("best", [sys.executable, "-c", BARE_SCRIPT]),
    )


if __name__ == "__main__":
    main()
