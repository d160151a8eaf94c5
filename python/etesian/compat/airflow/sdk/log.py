from etesian.client.masking import mask_secret
from etesian.runtime.redaction import redact

__all__ = ["mask_secret", "redact"]
