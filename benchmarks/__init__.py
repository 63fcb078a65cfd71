"""Speed beside the stock tools. `python -m benchmarks --help` runs them; docs/development.md has the figures."""
