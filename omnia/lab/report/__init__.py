"""An experiment's results: as a table, as CSV and as a page."""
