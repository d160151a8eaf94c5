from etesian.authoring.edges import EdgeModifier, Label

__all__ = ["EdgeModifier", "Label"]
