"""Settings for every test."""

import signal

# A script's `make test &` starts with SIGINT ignored, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
