from etesian.utils.lineage import Column, File, Table, Tag, User

__all__ = ["Column", "File", "Table", "Tag", "User"]
