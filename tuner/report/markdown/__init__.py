"""A night as the text of a pull request."""
