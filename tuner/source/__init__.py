"""Find and rewrite a constant in source text."""
