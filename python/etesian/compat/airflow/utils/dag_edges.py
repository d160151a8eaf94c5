from etesian.shims.graphs import dag_edges

__all__ = ["dag_edges"]
