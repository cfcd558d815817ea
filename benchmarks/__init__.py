"""Speed beside other toolkits, and the strength ladder. Run `python -m benchmarks --help`."""
