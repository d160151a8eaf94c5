from etesian.shims.graphs import render_dag

__all__ = ["render_dag"]
