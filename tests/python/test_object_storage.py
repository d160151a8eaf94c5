"""ObjectStoragePath's corners. The conformance case `more_object_storage` has its everyday use."""

import os
from pathlib import PurePath

import pytest

from etesian.storage.path import ObjectStoragePath


def test_a_relative_target_of_rename_is_beside_the_source(tmp_path):
    (tmp_path / "a").touch()
    moved = ObjectStoragePath(f"file://{tmp_path}/a").rename(PurePath("b"))
    assert (str(moved), os.listdir(tmp_path)) == (f"file://{tmp_path}/b", ["b"])


def test_touch_moves_the_time_and_keeps_the_content(tmp_path):
    path = ObjectStoragePath(f"file://{tmp_path}/a")
    path.write_text("kept")
    os.utime(path.path, (5, 5))
    path.touch()
    assert (path.stat().st_mtime > 5, path.read_text()) == (True, "kept")


def test_another_paths_scheme_counts():
    path = ObjectStoragePath("s3://b/d/x")
    assert path.match("s3://b/*/x") and path.is_relative_to("s3://b/d")
    for method in (path.joinpath, path.is_relative_to, path.relative_to):
        with pytest.raises(ValueError, match="does not start with s3://"):
            method("gs://b/d")
