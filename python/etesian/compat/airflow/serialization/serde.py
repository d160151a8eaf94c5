from etesian.runtime.serialization import deserialize, serialize

__all__ = ["deserialize", "serialize"]
