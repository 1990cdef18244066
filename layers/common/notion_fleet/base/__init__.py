"""What everything else is built on: time, text, errors, logs."""
