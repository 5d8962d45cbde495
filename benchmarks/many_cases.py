"""What a sweep costs for each combination, when the fits themselves cost almost nothing."""

from tempfile import TemporaryDirectory

from command import run_python

SWEEP = "-m svrbench sweep --data quadratic --model l1 --kernel rbf --backend native"

for count in 500, 5000:
    grid = [f"--param=C=log:0.1:10:{count // 50}", "--param=gamma=log:0.1:10:50"]
    with TemporaryDirectory() as folder:
        first, again = (run_python([*SWEEP.split(), *grid], folder) for _ in range(2))
    print(
        f"{count:,} combinations: {1000 * first[0] / count:.1f} ms each, up to {first[1]:.0f} MB; "
        f"again, {again[0]:.1f} s and {again[1]:.0f} MB",
        flush=True,
    )
