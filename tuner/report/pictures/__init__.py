"""Pictures of stored runs: one file for each kind, and what they share."""
