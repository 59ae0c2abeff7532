"""One report model, rendered as HTML and PDF, beside the tables."""
