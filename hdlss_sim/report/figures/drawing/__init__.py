"""Drawing from plain arrays. Nothing here knows of experiments or datasets."""
