"""What a DAG file uses to record its graph, and the document made from it."""
