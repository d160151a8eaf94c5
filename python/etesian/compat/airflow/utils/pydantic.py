from etesian.shims.small_utils import is_pydantic_2_installed

__all__ = ["is_pydantic_2_installed"]
