"""Speed against peers. Each module runs alone; `python -m benchmarks` runs them all."""
