"""The two loops that play every rule: lanes (many trials in step) and leaps (many plays at once)."""
