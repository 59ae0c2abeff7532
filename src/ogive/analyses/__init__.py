"""One question each, answered as a frozen result that holds tidy tables."""
