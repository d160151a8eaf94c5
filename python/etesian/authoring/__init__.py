"""What a DAG file uses to record its graph."""
