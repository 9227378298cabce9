"""Charts, tables, plain sentences and the report."""
