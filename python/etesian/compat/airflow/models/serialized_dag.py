from etesian.utils.refused import SerializedDagModel

__all__ = ["SerializedDagModel"]
