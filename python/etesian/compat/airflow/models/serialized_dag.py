from etesian.shims.refused import SerializedDagModel

__all__ = ["SerializedDagModel"]
