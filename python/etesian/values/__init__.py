"""Values that both a DAG file and a running task handle."""
