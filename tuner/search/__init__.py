"""Find the finalists: the Optuna study, its samplers, and two strategies for measuring trials."""
