from etesian.shims.machinery import BaseDagBundle

__all__ = ["BaseDagBundle"]
