"""`python -m svrbench`."""

from svrbench.cli import main

main(prog_name="svrbench")
