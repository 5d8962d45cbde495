"""What a sweep and its report cost for each combination, when the fits cost almost nothing."""

from tempfile import TemporaryDirectory

from command import run_python

SWEEP = "-m svrbench sweep --data quadratic --model l1 --kernel rbf --backend native"

for count in 500, 5000:
    grid = [f"--param=C=log:0.1:10:{count // 50}", "--param=gamma=log:0.1:10:50"]
    with TemporaryDirectory() as folder:
        first, again = (run_python([*SWEEP.split(), *grid], folder) for _ in range(2))
        report = run_python(["-m", "svrbench", "report"], folder)
    print(
        f"{count:,} combinations: {1000 * first[0] / count:.1f} ms each, up to {first[1]:.0f} MB; "
        f"again, {again[0]:.1f} s; the report, {report[0]:.1f} s",
        flush=True,
    )
