"""What the benchmarks in scripts/ share."""
