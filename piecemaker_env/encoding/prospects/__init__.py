"""What a seat can still gain, which `value_inputs` and `guesses` rest on."""
