from etesian.client.masking import mask_secret
from etesian.runtime.redaction import (
    DEFAULT_SENSITIVE_FIELDS,
    Redactable,
    Redacted,
    SecretsMasker,
    redact,
    reset_secrets_masker,
    should_hide_value_for_key,
)
from etesian.runtime.redaction import shared_masker as _secrets_masker

__all__ = [
    "DEFAULT_SENSITIVE_FIELDS",
    "Redactable",
    "Redacted",
    "SecretsMasker",
    "_secrets_masker",
    "mask_secret",
    "redact",
    "reset_secrets_masker",
    "should_hide_value_for_key",
]
