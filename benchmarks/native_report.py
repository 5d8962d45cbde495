"""Turn the CSV of `native_speed.py` into the tables and the chart of docs/performance.md."""

import argparse

import matplotlib.pyplot as plt
import pandas as pd
from scipy.stats import gmean

PEERS = ["scikit-learn", "intelex", "LinearSVR", "libsvm", "best QP"]


def print_table(rows: list[dict[str, object]]) -> None:
    for cells in [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("|", " | ".join(map(str, cells)), "|")
    print()


def ratios(cases: pd.DataFrame, peer: str) -> str:
    """The geometric mean, and the worst case."""
    values = (cases[peer] / cases.svrbench).dropna()
    if values.empty:
        return ""
    mean, worst = (f"{v:,.{1 if v < 100 else 0}f}" for v in (gmean(values), values.min()))
    return f"{mean} ({worst})"


def draw(cases: pd.DataFrame, path: str) -> None:
    sets = cases[["data", "rows"]].drop_duplicates().sort_values("rows")
    figure, axes = plt.subplots(figsize=(8, 4.2), layout="constrained")
    for peer, shift, colour, marker in (
        ("scikit-learn", -0.15, "#E69F00", "o"),
        ("intelex", 0.15, "#0072B2", "D"),
    ):
        places = cases.data.map({name: i for i, name in enumerate(sets.data)}) + shift
        axes.scatter(
            cases[peer] / cases.svrbench, places, 22, colour, marker=marker, label=peer, alpha=0.8
        )
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(range(len(sets)), [f"{name}, {rows:,} rows" for name, rows in sets.to_numpy()])
    axes.set_xscale("log")
    axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50], [f"{tick}×" for tick in ticks])
    axes.set(
        xlabel="Peer's time ÷ svrbench's, at equal accuracy",
        title="SVR.fit with the RBF kernel, for each C and width",
    )
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    parser.add_argument("chart", help="the image to write")
    arguments = parser.parse_args()
    results = pd.read_csv(arguments.results).reindex(
        columns=[*PEERS, "part", "data", "rows", "svrbench", "tol", "gap", "model", "GB"]
    )
    missed = results.gap > results.tol * 1.001
    print(f"{missed.sum()} of {results.tol.count()} fits missed the peers' gap.\n")
    print_table(
        [
            {
                "Part": part,
                "Peer": peer,
                "Cases": cases[peer].count(),
                "Times faster (worst)": ratios(cases, peer),
            }
            for part, cases in results.groupby("part", sort=False)
            for peer in PEERS
            if cases[peer].count()
        ]
    )
    rbf = results[results.part.isin(["rbf", "wide"])]
    print_table(
        [
            {
                "Data": name,
                "Rows": f"{rows:,}",
                "Our time, s": f"{cases.svrbench.min():.2g} to {cases.svrbench.max():.2g}",
            }
            | {peer: ratios(cases, peer) for peer in PEERS[:2]}
            for (rows, name), cases in rbf.groupby(["rows", "data"])
        ]
    )
    print(results[results.part.isin(["predict", "large"])].dropna(axis=1, how="all").to_string())
    draw(rbf, arguments.chart)


if __name__ == "__main__":
    main()
