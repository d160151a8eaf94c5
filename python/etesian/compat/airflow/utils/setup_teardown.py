from etesian.authoring.setup_teardown import SetupTeardownContext
from etesian.authoring.setup_teardown import SetupTeardownContext as BaseSetupTeardownContext

__all__ = ["BaseSetupTeardownContext", "SetupTeardownContext"]
