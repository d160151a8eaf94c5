"""Imports a DAG file, applies the cluster policies, and makes the documents that the engine stores."""
