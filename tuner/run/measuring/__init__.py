"""From a request to a logged time: the memo, the budget, the checks and the log."""
