"""A path in an object store or on the local disk, with pathlib's methods."""

from __future__ import annotations

import os
import posixpath
import stat as modes
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from etesian.config import plugins
from etesian.storage.stores import LOCAL_PROTOCOLS, attach


class stat_result(dict[str, Any]):
    """What the file system says of an object, and the same under `os.stat_result`'s names."""

    st_dev = 0

    @property
    def st_ino(self) -> int:
        return int(self.get("ino", 0))

    @property
    def st_nlink(self) -> int:
        return int(self.get("nlink", 0))

    @property
    def st_uid(self) -> int:
        return int(self.get("uid", 0))

    @property
    def st_gid(self) -> int:
        return int(self.get("gid", 0))

    @property
    def st_size(self) -> int:
        return int(self.get("size") or 0)

    @property
    def st_mode(self) -> int:
        return int(self.get("mode") or (modes.S_IFDIR if self.get("type") == "directory" else modes.S_IFREG))

    @property
    def st_mtime(self) -> float:
        changed = self.get("mtime") or self.get("LastModified") or 0
        return float(changed if isinstance(changed, int | float) else changed.timestamp())


class ObjectStoragePath:
    """`s3://bucket/key`, with its Connection as `conn_id=` or as `s3://conn_id@bucket/key`."""

    __version__ = 1
    _name_in_xcoms = "airflow.sdk.io.path.ObjectStoragePath"
    sep = root_marker = root = "/"

    storage_options: dict[str, Any]

    def __init__(
        self,
        first: str | os.PathLike[str],
        *more: str | os.PathLike[str],
        protocol: str | None = None,
        conn_id: str | None = None,
        **options: Any,
    ) -> None:
        options["conn_id"] = conn_id
        inherited = first.storage_options if isinstance(first, ObjectStoragePath) else {}
        scheme, marked, path = os.fspath(first).partition("://")
        if not marked:
            scheme, path = "", scheme
        elif "@" in path.partition("/")[0]:
            conn_id, _, path = path.partition("@")
            inherited = {**inherited, "conn_id": conn_id}
        self.protocol = protocol or scheme
        for part in more:
            self._path_of(part)
        self.storage_options = {**inherited, **{name: value for name, value in options.items() if value is not None}}
        if self.protocol in LOCAL_PROTOCOLS:
            start = os.path.abspath(path) if self.protocol else posixpath.join("/", path)
            self.path = str(PurePosixPath(start, *more))
        else:
            # A key may hold empty parts, so only the end is trimmed.
            parts = "/".join([path.rstrip("/"), *(os.fspath(part) for part in more)]).rstrip("/").split("/")
            self.path = "/".join(part for part in parts if part != ".") + "/" * (len(parts) == 1)

    @classmethod
    def cwd(cls) -> ObjectStoragePath:
        return cls(os.getcwd())

    @classmethod
    def home(cls) -> ObjectStoragePath:
        return cls(os.path.expanduser("~"))

    @classmethod
    def from_uri(cls, uri: str, **options: Any) -> ObjectStoragePath:
        return cls(uri, **options)

    def _at(self, path: str) -> ObjectStoragePath:
        return type(self)(path, protocol=self.protocol, **self.storage_options)

    def _path_of(self, other: str | os.PathLike[str]) -> str:
        """Its path without the scheme, which has to be this one's if there is any."""
        scheme, marked, _ = (text := os.fspath(other)).partition("://")
        if not (marked and scheme.isalnum()):
            return text
        if scheme != (self.protocol or "file"):
            raise ValueError(f"{text} does not start with {self.protocol or 'file'}://")
        return ObjectStoragePath(text).path

    def _as_target(self, target: str | ObjectStoragePath) -> ObjectStoragePath:
        return target if isinstance(target, ObjectStoragePath) else ObjectStoragePath(target)

    # Its name.

    @property
    def conn_id(self) -> str | None:
        return self.storage_options.get("conn_id")

    def __str__(self) -> str:
        user = f"{self.conn_id}@" if self.conn_id else ""
        return f"{self.protocol}://{user}{self.path}" if self.protocol else self.path

    __fspath__ = as_posix = as_uri = __str__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return self.samestore(other) and str(self) == str(other)

    def __lt__(self, other: ObjectStoragePath) -> bool:
        return self.parts < other.parts

    def __hash__(self) -> int:
        return hash(str(self))

    def samestore(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and (self.protocol, self.conn_id) == (other.protocol, other.conn_id)

    def joinpath(self, *more: str | os.PathLike[str]) -> ObjectStoragePath:
        return type(self)(self, *more)

    __truediv__ = joinpath

    @property
    def bucket(self) -> str:
        return self.path.partition("/")[0]

    container = bucket

    drive = bucket

    @property
    def anchor(self) -> str:
        return self.parts[0]

    @property
    def key(self) -> str:
        return self.path.partition("/")[2].lstrip("/")

    @property
    def namespace(self) -> str:
        return f"{self.protocol}://{self.bucket}" if self.bucket else self.protocol

    @property
    def parts(self) -> tuple[str, ...]:
        below = self.path.partition("/")[2]
        return (f"{self.bucket}/", *(below.split("/") if below else ()))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath(self.name).suffixes

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def parent(self) -> ObjectStoragePath:
        return self._at(self.path.removesuffix(self.name))

    @property
    def parents(self) -> list[ObjectStoragePath]:
        return [self.parent, *self.parent.parents] if self.name else []

    def with_segments(self, *segments: str | os.PathLike[str]) -> ObjectStoragePath:
        return self._at(self._path_of(segments[0])).joinpath(*segments[1:])

    def with_name(self, name: str) -> ObjectStoragePath:
        return self.parent / PurePosixPath(self.name).with_name(name)

    def with_stem(self, stem: str) -> ObjectStoragePath:
        return self.with_name(stem + self.suffix)

    def with_suffix(self, suffix: str) -> ObjectStoragePath:
        return self.parent / PurePosixPath(self.name).with_suffix(suffix)

    def match(self, pattern: str) -> bool:
        return PurePosixPath(self.path).match(self._path_of(pattern))

    def relative_to(self, other: str | ObjectStoragePath) -> PurePosixPath:
        return PurePosixPath(self.path).relative_to(self._path_of(other))

    def is_relative_to(self, other: str | ObjectStoragePath) -> bool:
        return PurePosixPath(self.path).is_relative_to(self._path_of(other))

    def is_absolute(self) -> bool:
        return True

    def absolute(self) -> ObjectStoragePath:
        return self

    def resolve(self, strict: bool = False) -> ObjectStoragePath:
        return self._at(posixpath.normpath(self.path))

    def serialize(self) -> dict[str, Any]:
        others = {name: value for name, value in self.storage_options.items() if name != "conn_id"}
        return {"path": str(self), "conn_id": self.conn_id, "kwargs": others}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> ObjectStoragePath:
        return cls(data["path"], conn_id=data.get("conn_id"), **data["kwargs"])

    # What is there.

    @property
    def fs(self) -> Any:
        return attach(self.protocol or "file", self.conn_id).fs

    def exists(self) -> bool:
        return bool(self.fs.exists(self.path))

    def is_dir(self) -> bool:
        return bool(self.fs.isdir(self.path))

    def is_file(self) -> bool:
        return bool(self.fs.isfile(self.path))

    def is_symlink(self) -> bool:
        return self.protocol in LOCAL_PROTOCOLS and os.path.islink(self.path)

    def stat(self) -> stat_result:
        return stat_result(self.fs.stat(self.path), protocol=self.protocol, conn_id=self.conn_id)

    def samefile(self, other_path: object) -> bool:
        return isinstance(other_path, ObjectStoragePath) and self.resolve() == other_path.resolve()

    def size(self) -> int:
        return int(self.fs.size(self.path))

    def checksum(self) -> int:
        return int(self.fs.checksum(self.path))

    def ukey(self) -> str:
        return str(self.fs.ukey(self.path))

    def sign(self, expiration: int = 100, **kwargs: Any) -> str:
        return str(self.fs.sign(self.path, expiration=expiration, **kwargs))

    def iterdir(self) -> Iterator[ObjectStoragePath]:
        if self.is_file():
            raise NotADirectoryError(str(self))
        return (child for child in map(self._at, self.fs.ls(self.path, detail=False)) if child != self)

    def walk(self, top_down: bool = True) -> Iterator[tuple[ObjectStoragePath, list[str], list[str]]]:
        for folder, folders, files in self.fs.walk(self.path, topdown=top_down, detail=True):
            names = list(folders)
            yield self._at(folder), names, [name for name in files if name]
            # As with os.walk, a caller that removes a name keeps the walk out of that folder.
            for dropped in folders.keys() - names:
                del folders[dropped]

    def glob(self, pattern: str) -> Iterator[ObjectStoragePath]:
        return map(self._at, self.fs.glob((self / pattern).path))

    def rglob(self, pattern: str) -> Iterator[ObjectStoragePath]:
        return self.glob(f"**/{pattern}")

    def open(self, mode: str = "r", buffering: int | None = None, **kwargs: Any) -> Any:
        file = self.fs.open(self.path, mode=mode, **{"block_size": buffering, **kwargs})
        _note_lineage(read=self if "r" in mode else None, written=self if set(mode) & set("wax+") else None)
        return file

    def read_bytes(self) -> bytes:
        _note_lineage(read=self)
        return bytes(self.fs.cat_file(self.path))

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        with self.open("r", encoding=encoding, errors=errors) as file:
            return str(file.read())

    def read_block(self, offset: int, length: int, delimiter: bytes | None = None) -> bytes:
        return bytes(self.fs.read_block(self.path, offset=offset, length=length, delimiter=delimiter))

    # Changing it.

    def write_bytes(self, data: bytes) -> int:
        with self.open("wb") as file:
            return int(file.write(data))

    def write_text(
        self, data: str, encoding: str | None = None, errors: str | None = None, newline: str | None = None
    ) -> int:
        with self.open("w", encoding=encoding, errors=errors, newline=newline) as file:
            return int(file.write(data))

    def touch(self, mode: int = 0o666, exist_ok: bool = True) -> None:
        if not self.exists():
            self.fs.touch(self.path)
        elif not exist_ok:
            raise FileExistsError(str(self))
        elif self.protocol in LOCAL_PROTOCOLS:
            os.utime(self.path)

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        if not self.exists():
            self.fs.mkdir(self.path, create_parents=parents)
        elif not (exist_ok and self.is_dir()):
            raise FileExistsError(str(self))

    def unlink(self, missing_ok: bool = False) -> None:
        if self.exists():
            self.fs.rm(self.path, recursive=False)
        elif not missing_ok:
            raise FileNotFoundError(str(self))

    def rmdir(self, recursive: bool = True) -> None:
        """As in Airflow, it removes what the folder holds unless told not to."""
        if not self.is_dir():
            raise NotADirectoryError(str(self))
        if not recursive and any(self.iterdir()):
            raise OSError(f"{self} is not empty")
        self.fs.rm(self.path, recursive=True)

    def rename(self, target: str | os.PathLike[str]) -> ObjectStoragePath:
        is_whole = isinstance(target, ObjectStoragePath) or "://" in os.fspath(target)
        moved = ObjectStoragePath(target) if is_whole else self.parent / target
        self.move(moved)
        return moved

    replace = rename

    def copy(self, dst: str | ObjectStoragePath, recursive: bool = False, **kwargs: Any) -> None:
        target = self._as_target(dst)
        # Between two remote stores each object is opened, which notes it.
        if self.samestore(target) or self.protocol in LOCAL_PROTOCOLS or target.protocol in LOCAL_PROTOCOLS:
            _note_lineage(read=self, written=target)
        if self.samestore(target):
            self.fs.copy(self.path, target.path, recursive=recursive, **kwargs)
        elif self.protocol in LOCAL_PROTOCOLS:
            target.fs.put(self.path, target.path, recursive=recursive, **kwargs)
        elif target.protocol in LOCAL_PROTOCOLS:
            self.fs.get(self.path, target.path, recursive=recursive, **kwargs)
        elif self.is_dir():
            for source in map(self._at, self.fs.find(self.path)):
                source._stream_to(target / source.key)
        else:
            self._stream_to(target / self.key if not target.key or target.is_dir() else target)

    def copy_into(self, target_dir: str | ObjectStoragePath, recursive: bool = False, **kwargs: Any) -> None:
        self.copy(self._place_in(target_dir), recursive=recursive, **kwargs)

    def move_into(self, target_dir: str | ObjectStoragePath, recursive: bool = False, **kwargs: Any) -> None:
        self.move(self._place_in(target_dir), recursive=recursive, **kwargs)

    def _place_in(self, folder: str | ObjectStoragePath) -> ObjectStoragePath:
        if not (target := self._as_target(folder)).is_dir():
            raise NotADirectoryError(f"{target} is not a directory")
        return target / self.name

    def _stream_to(self, target: ObjectStoragePath) -> None:
        import shutil

        with self.open("rb") as reading, target.open("wb") as writing:
            shutil.copyfileobj(reading, writing)

    def move(self, path: str | ObjectStoragePath, recursive: bool = False, **kwargs: Any) -> None:
        target = self._as_target(path)
        if self.samestore(target):
            _note_lineage(read=self, written=target)
            self.fs.move(self.path, target.path, recursive=recursive, **kwargs)
        else:
            self.copy(target, recursive=recursive, **kwargs)
            self.fs.rm(self.path, recursive=recursive)


def _note_lineage(read: ObjectStoragePath | None = None, written: ObjectStoragePath | None = None) -> None:
    if plugins.reads_lineage():
        from etesian.values.hook_lineage import get_hook_lineage_collector

        if read:
            get_hook_lineage_collector().add_input_asset(read, uri=str(read))
        if written:
            get_hook_lineage_collector().add_output_asset(written, uri=str(written))
