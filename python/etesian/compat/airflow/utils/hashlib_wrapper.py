from hashlib import md5

__all__ = ["md5"]
