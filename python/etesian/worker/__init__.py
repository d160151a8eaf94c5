"""The processes that load DAG files and run tasks. docs/protocol.md is their contract with the engine."""
