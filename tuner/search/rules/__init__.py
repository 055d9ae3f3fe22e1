"""Find the best rule that the search's times allow."""
