from etesian.authoring.node import ID_LEN
from etesian.shims.refused import Base

__all__ = ["ID_LEN", "Base"]
