"""Hold a finalist to the guard for the sizes, dtypes and chips that are not listed."""
