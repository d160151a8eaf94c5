from etesian.orm.helpers import get_dialect_name, nulls_first, tuple_in_condition, with_row_locks
from etesian.orm.mapping import UtcDateTime

__all__ = ["UtcDateTime", "get_dialect_name", "nulls_first", "tuple_in_condition", "with_row_locks"]
