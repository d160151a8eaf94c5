from etesian.authoring.setup_teardown import SetupTeardownContext

__all__ = ["SetupTeardownContext"]
