from etesian.authoring.xcom_arg import ConcatXComArg, MapXComArg, PlainXComArg, XComArg, ZipXComArg

__all__ = ["ConcatXComArg", "MapXComArg", "PlainXComArg", "XComArg", "ZipXComArg"]
