"""What became of each run, what is wrong, what it cost, and telling the operator."""
