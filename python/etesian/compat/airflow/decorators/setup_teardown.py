from etesian.authoring.setup_teardown import context_wrapper

__all__ = ["context_wrapper"]
