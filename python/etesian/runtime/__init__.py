"""Everything that a running task sees."""
