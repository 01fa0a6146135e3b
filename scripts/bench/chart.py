"""Draws blur time against radius from the file that `bench.sh --save` wrote.

Usage: chart.py RESULTS.json CHART.png. Needs matplotlib.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

SERIES = {
    "simple": "simple kernel",
    "npp": "NPP",
    "fft": "PyTorch FFT",
    "translucent": "tuned, with transparency",
    "tuned": "tuned kernel",
    "ceiling": "plain copy",
}


def main(results_file: str, chart_file: str) -> None:
    results = json.loads(Path(results_file).read_text())
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for key, label in SERIES.items():
        points = [
            (r["radius"], r[key]) for r in results["rows"] if r["radius"] and r.get(key)
        ]
        if points:
            axes.loglog(
                *zip(*points), label=label, linewidth=3 if key == "tuned" else 1.3
            )
    ticks = [2**power for power in range(9)]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="radius", ylabel="microseconds")
    axes.set_title(f"Blurring 3840x2160 on an {results['device']}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(chart_file, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
