"""A task's result, used as another task's argument."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn

from etesian.authoring.node import DependencyMixin
from etesian.authoring.sequences import Joined, Mapped, Paged, Results, Zipped, is_mappable
from etesian.exceptions import AirflowException, XComNotFound
from etesian.utils.types import NOTSET
from etesian.values.fields import LazySequence, ResolveMixin, members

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
        which = {}
        if (group := self.operator.mapped_group) and group is ti.task.mapped_group:
            which["map_indexes"] = ti.map_index
        elif self.operator.expansion:
            task_id = self.operator.task_id
            # If the task ran before it was mapped, it has no result with an index, which would read as an empty list.
            if ti.xcom_pull(task_ids=task_id, key=self.key, map_indexes=-1, default=NOTSET) is not NOTSET:
                raise AirflowException(f"{task_id!r} ran before an edit mapped it; clear it, to run it for each item")
            return Results(ti.dag_id, ti.run_id, task_id, self.key)
        value = ti.xcom_pull(task_ids=self.operator.task_id, key=self.key, default=NOTSET, **which)
        if value is not NOTSET:
            return value
        if self.key == XCOM_RETURN_KEY or self.operator.multiple_outputs:
            return None
        raise XComNotFound(ti.dag_id, self.operator.task_id, self.key)

    def resolve_for_expansion(self, context: Any) -> Any:
        """The same value, for a reader who wants one item."""
        if self.operator.expansion:
            return self.resolve(context)
        pages = Paged.find(lambda key: context["ti"].xcom_pull(task_ids=self.operator.task_id, key=key))
        return pages or self.resolve(context)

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
        return [task for task, _ in self.iter_references()]

    @property
    def leaves(self) -> list[BaseOperator]:
        return self.roots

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

    def length_form(self) -> Any:
        """The value's length, as the document's `length` has it."""
        return {"task": self.operator.task_id}

    def map(self, f: Callable[[Any], Any]) -> XComArg:
        """The items, each passed through a plain function in the task that uses it."""
        if hasattr(f, "operator_class"):
            raise ValueError("map() takes a plain function, not a @task; to run a task for each item, use expand()")
        return _Combined("map", [self], lambda sources: Mapped(sources[0], f), None)

    def zip(self, *others: XComArg, fillvalue: Any = NOTSET) -> XComArg:
        length = "min" if fillvalue is NOTSET else "max"
        return _Combined("zip", [self, *others], lambda sources: Zipped(sources, fillvalue), length)

    def concat(self, *others: XComArg) -> XComArg:
        return _Combined("concat", [self, *others], Joined, "sum")


class _Combined(XComArg):
    """The result of `map`, `zip` or `concat`. `length` names how its parts' lengths give its own."""

    def __init__(
        self, method: str, parts: list[XComArg], combine: Callable[[list[Sequence[Any]]], Any], length: str | None
    ) -> None:
        for part in parts:
            if not isinstance(part, XComArg):
                raise TypeError(f"{method}() takes tasks' results, not a {type(part).__name__}")
            if part.key != XCOM_RETURN_KEY:
                raise ValueError(f"{method}() takes tasks' return values, not the XCom {part.key!r}")
        super().__init__(parts[0].operator)
        self._method = method
        self._parts = parts
        self._combine = combine
        self._length = length

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        return (reference for part in self._parts for reference in part.iter_references())

    def length_form(self) -> Any:
        lengths = [part.length_form() for part in self._parts]
        return {self._length: lengths} if self._length else lengths[0]

    def resolve(self, context: Any) -> Any:
        return self._join([part.resolve(context) for part in self._parts])

    def resolve_for_expansion(self, context: Any) -> Any:
        return self._join([part.resolve_for_expansion(context) for part in self._parts])

    def _join(self, values: list[Any]) -> Any:
        sources = []
        for part, value in zip(self._parts, values, strict=True):
            if not is_mappable(value):
                raise ValueError(f"{self._method}() needs a list or a dict, but {part!r} gave {type(value).__name__}")
            if isinstance(value, dict):
                value = list(value if self._method == "concat" else value.items())
            elif isinstance(value, LazySequence) and value.is_dict and self._method == "concat":
                value = Mapped(value, lambda pair: pair[0])
            sources.append(value)
        return self._combine(sources)

    def __getitem__(self, key: str) -> NoReturn:
        raise TypeError(f"the result of {self._method}() has no keys")

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"{self._method}({', '.join(map(repr, self._parts))})"

    __str__ = __repr__


PlainXComArg = XComArg
MapXComArg = ZipXComArg = ConcatXComArg = _Combined


def is_return_value(value: object) -> bool:
    """Whether it stands for all that a task returns, and not for a part of that or another XCom."""
    return type(value) is XComArg and value.key == XCOM_RETURN_KEY
