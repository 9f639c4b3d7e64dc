"""Playing rules, one to a file."""
