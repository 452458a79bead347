"""fourfold's benchmarks. Run them from the repository root.

python -m benchmarks          the speed and memory goals, listed in `rows/`
python -m benchmarks.sweep    every call and source on many inputs, worst case first
python -m benchmarks.chart    a chart of saved results
"""
