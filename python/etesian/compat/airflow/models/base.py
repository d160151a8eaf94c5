from etesian.authoring.node import ID_LEN
from etesian.utils.refused import Base

__all__ = ["ID_LEN", "Base"]
