"""Builds the YAML DAGs that need Python, from what the engine has parsed."""
