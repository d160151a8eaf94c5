"""A task's `resources`, which policies and operators may read. The engine reserves nothing by them."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from etesian.config import settings

MB = 1
GB = 1024 * MB
TB = 1024 * GB
PB = 1024 * TB
EB = 1024 * PB


@dataclass(frozen=True)
class Resource:
    name: str
    units_str: str
    qty: float

    def __post_init__(self) -> None:
        if self.qty < 0:
            raise ValueError(f"a task cannot ask for {self.qty} {self.units_str} of {self.name}")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class CpuResource(Resource):
    def __init__(self, qty: float) -> None:
        super().__init__("CPU", "core(s)", qty)


class RamResource(Resource):
    def __init__(self, qty: float) -> None:
        super().__init__("RAM", "MB", qty)


class DiskResource(Resource):
    def __init__(self, qty: float) -> None:
        super().__init__("Disk", "MB", qty)


class GpuResource(Resource):
    def __init__(self, qty: float) -> None:
        super().__init__("GPU", "gpu(s)", qty)


def _or_default(given: float | None, kind: str, default: int) -> float:
    return settings.integer("operators", f"default_{kind}", default) if given is None else given


class Resources:
    def __init__(
        self, cpus: float | None = None, ram: float | None = None, disk: float | None = None, gpus: float | None = None
    ) -> None:
        self.cpus = CpuResource(_or_default(cpus, "cpus", 1))
        self.ram = RamResource(_or_default(ram, "ram", 512))
        self.disk = DiskResource(_or_default(disk, "disk", 512))
        self.gpus = GpuResource(_or_default(gpus, "gpus", 0))

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {kind: resource.to_dict() for kind, resource in vars(self).items()}

    @classmethod
    def from_dict(cls, resources_dict: dict[str, dict[str, Any]]) -> Resources:
        return cls(**{kind: resource["qty"] for kind, resource in resources_dict.items()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resources) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return repr(self.to_dict())


def as_resources(given: Any) -> Any:
    """Anything else stays as it is: old releases of KubernetesPodOperator mean their pod's by this name."""
    is_airflows = isinstance(given, dict) and given.keys() <= {"cpus", "ram", "disk", "gpus"}
    return Resources(**given) if is_airflows and all(isinstance(n, int | float) for n in given.values()) else given
