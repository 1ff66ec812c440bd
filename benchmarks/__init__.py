"""Comparisons with other tuners. Run one as `python -m benchmarks.NAME`."""
