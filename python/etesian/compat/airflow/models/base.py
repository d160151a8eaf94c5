from etesian.utils.refused import Base

__all__ = ["Base"]
