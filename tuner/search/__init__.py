"""The Optuna study and its sampler. There is no I/O here."""
