"""Tables of estimates, as LaTeX, Markdown, HTML and CSV."""
