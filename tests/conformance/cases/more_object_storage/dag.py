"""ObjectStoragePath: its names, its work on the local disk, and its way through templates and XComs."""

import os

from airflow.sdk import DAG, ObjectStoragePath, task

from probe import attempt, note


@task
def names():
    for text in ("s3://b", "s3://b/d/", "s3://b/d/e.tar.gz", "gs://b//x/./y", "file:///tmp/a", "/tmp/a"):
        path = ObjectStoragePath(text)
        note("names", parts=(str(path), path.path, path.bucket, path.key, path.name, path.namespace, path.parts))
        note("names", joined=[str(each) for each in (path.parent, path / "x", path / "/x", path / "x/")])
    path = ObjectStoragePath("s3://b/d/e.tar.gz", conn_id="c")
    note("names", changed=[str(each) for each in (path.with_suffix(".x"), path.with_name("n"), *path.parents)])
    note("names", stored=path.serialize(), same=path == ObjectStoragePath("s3://c@b/d/e.tar.gz"), stem=path.stem)


@task
def write(folder):
    (folder / "inner").mkdir(parents=True)
    (folder / "a.txt").write_text("風")
    with (folder / "inner/b.bin").open("wb") as file:
        file.write(b"123")
    return {"folders": [folder]}


@task
def read(given):
    [folder] = given["folders"]
    first = folder / "a.txt"
    first.copy(folder / "c.txt")
    (folder / "c.txt").move(folder / "inner/d.txt")
    (folder / "e").touch()
    attempt(
        "disk",
        name=lambda: folder.name,
        text=first.read_text,
        size=lambda: (first.size(), first.stat().st_size, first.stat()["type"]),
        kinds=lambda: (first.is_file(), first.is_dir(), folder.is_dir(), (folder / "c.txt").exists()),
        children=lambda: sorted(each.name for each in folder.iterdir()),
        found=lambda: sorted(each.name for each in folder.rglob("*.txt")),
        again=(folder / "inner").mkdir,
        missing=(folder / "none").unlink,
        unread=(folder / "none").read_bytes,
        removed=lambda: (first.unlink(), (folder / "inner").rmdir(), [each.name for each in folder.iterdir()]),
    )


with DAG("more_object_storage"):
    names()
    read(write(ObjectStoragePath(f"file://{os.environ['CASE_OUT']}/{{{{ ds }}}}")))
