"""What a cell computes. Each experiment reads its keys, states its cost and simulates trials."""
