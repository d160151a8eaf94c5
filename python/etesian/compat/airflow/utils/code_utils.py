from etesian.shims.files import get_python_source, prepare_code_snippet

__all__ = ["get_python_source", "prepare_code_snippet"]
