from etesian.values.resources import (
    EB,
    GB,
    MB,
    PB,
    TB,
    CpuResource,
    DiskResource,
    GpuResource,
    RamResource,
    Resource,
    Resources,
)

__all__ = [
    "EB",
    "GB",
    "MB",
    "PB",
    "TB",
    "CpuResource",
    "DiskResource",
    "GpuResource",
    "RamResource",
    "Resource",
    "Resources",
]
