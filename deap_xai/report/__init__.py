"""Pages, plots and exported code."""
