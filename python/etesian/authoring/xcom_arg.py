"""A task's result, used as another task's argument."""

from __future__ import annotations

from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn

from etesian.authoring.node import DependencyMixin
from etesian.authoring.unsupported import refuse_mapping
from etesian.authoring.values import ResolveMixin, members
from etesian.exceptions import XComNotFound
from etesian.utils.types import NOTSET

if TYPE_CHECKING:
    from typing_extensions import Self

    from etesian.authoring.operator import BaseOperator
    from etesian.authoring.setup_teardown import SetupTeardownBlocks

XCOM_RETURN_KEY = "return_value"


class XComArg(ResolveMixin, DependencyMixin):
    """In a template field it adds an edge from its task, and becomes that task's XCom. With `>>` it is its task."""

    def __init__(self, operator: BaseOperator, key: str = XCOM_RETURN_KEY) -> None:
        self.operator = operator
        self.key = key

    @staticmethod
    def iter_xcom_references(arg: Any) -> Iterator[tuple[BaseOperator, str]]:
        for member in members(arg):
            if isinstance(member, ResolveMixin):
                yield from member.iter_references()

    @staticmethod
    def apply_upstream_relationship(op: DependencyMixin, arg: Any) -> None:
        for source, _ in XComArg.iter_xcom_references(arg):
            op.set_upstream(source)

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        yield self.operator, self.key

    def resolve(self, context: Any) -> Any:
        ti = context["ti"]
        value = ti.xcom_pull(task_ids=self.operator.task_id, key=self.key, default=NOTSET)
        if value is not NOTSET:
            return value
        if self.key == XCOM_RETURN_KEY or self.operator.multiple_outputs:
            return None
        raise XComNotFound(ti.dag_id, self.operator.task_id, self.key)

    def __getitem__(self, key: str) -> XComArg:
        """The same task's XCom with this key, as pushed by `multiple_outputs`."""
        if not isinstance(key, str):
            raise ValueError(f"XComArg only supports str lookup, not {type(key).__name__}")
        return XComArg(self.operator, key)

    def __iter__(self) -> NoReturn:
        raise TypeError(f"'XComArg' object is not iterable: {self.operator.task_id!r} has no result until it has run")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, XComArg) and (self.operator, self.key) == (other.operator, other.key)

    def __hash__(self) -> int:
        return hash((self.operator, self.key))

    def __repr__(self) -> str:
        return f"XComArg({self.operator!r}{'' if self.key == XCOM_RETURN_KEY else f', {self.key!r}'})"

    def __str__(self) -> str:
        """A template for the value, so that it can stand in an f-string."""
        arguments = f"task_ids={self.operator.task_id!r}, dag_id={self.operator.dag_id!r}, key={self.key!r}"
        return "{{ task_instance.xcom_pull(" + arguments + ") }}"

    @property
    def roots(self) -> list[BaseOperator]:
        return [self.operator]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [self.operator]

    @property
    def is_setup(self) -> bool:
        return self.operator.is_setup

    @is_setup.setter
    def is_setup(self, value: bool) -> None:
        self.operator.is_setup = value

    @property
    def is_teardown(self) -> bool:
        return self.operator.is_teardown

    @is_teardown.setter
    def is_teardown(self, value: bool) -> None:
        self.operator.is_teardown = value

    @property
    def on_failure_fail_dagrun(self) -> bool:
        return self.operator.on_failure_fail_dagrun

    @on_failure_fail_dagrun.setter
    def on_failure_fail_dagrun(self, value: bool) -> None:
        self.operator.on_failure_fail_dagrun = value

    def as_setup(self) -> Self:
        self.operator.as_setup()
        return self

    def as_teardown(self, *, setups: Any = None, on_failure_fail_dagrun: bool | None = None) -> Self:
        self.operator.as_teardown(setups=setups, on_failure_fail_dagrun=on_failure_fail_dagrun)
        return self

    def __enter__(self) -> SetupTeardownBlocks:
        return self.operator.__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        self.operator.__exit__(kind, error, tb)

    def map(self, f: Any) -> NoReturn:
        refuse_mapping("XComArg.map()")

    def zip(self, *others: Any, fillvalue: Any = NOTSET) -> NoReturn:
        refuse_mapping("XComArg.zip()")

    def concat(self, *others: Any) -> NoReturn:
        refuse_mapping("XComArg.concat()")


PlainXComArg = XComArg
