"""The parts of scripts/benchmark.py, the benchmarks that run alone, and what they share."""
