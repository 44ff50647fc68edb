"""Speed and size, as ratios measured in one run. `make bench` prints them; see docs/reference/performance.md."""
