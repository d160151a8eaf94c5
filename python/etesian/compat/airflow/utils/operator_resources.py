from etesian.values.resources import EB, GB, MB, PB, TB, Resource, Resources

__all__ = ["EB", "GB", "MB", "PB", "TB", "Resource", "Resources"]
