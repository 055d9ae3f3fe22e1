"""Judge the search's finalists on times that it never saw."""
