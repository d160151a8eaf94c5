"""examples/cpp, as files of a dags folder and as a CMake project."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cpp_kit import QUICK, remove_python

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/cpp"


def test_the_examples_run_from_source_with_no_python(home):
    shutil.copytree(EXAMPLES, home.dags / "cpp")
    remove_python(home)
    home.env |= QUICK
    listed = {row["dag_id"] for row in home.rows("dags", "list", timeout=300)}
    assert listed == {"typed_pipeline", "multiples", "sales_tokyo", "sales_seoul"}
    assert home.rows("dags", "list-import-errors") == []

    home.run("dags", "test", "typed_pipeline")
    assert "\nfinal value is 110\n" in home.run("tasks", "logs", "typed_pipeline", "postprocess.show_value").stdout
    assert "60 is within the limit" in home.run("dags", "test", "multiples").stdout
    assert "60 is over the limit" in home.run("dags", "test", "multiples", "--conf", '{"limit": 50}').stdout
    assert "extracting orders for 2024-03-05" in home.run("dags", "test", "sales_tokyo", "2024-03-05").stdout
    (first,) = home.rows("dags", "next-execution", "sales_seoul", "--now", "2024-03-04T23:00Z")
    assert first["run_after"].endswith("T00:00:00+00:00")


def test_a_cmake_project_finds_the_installed_library(home, tmp_path):
    """`./dev test` builds and runs its unit test, with the library that pip installs."""
    built = Path(os.environ.get("ETESIAN_BUILD_DIR", "build/sanitize"))
    if not (built / "lib/libetesian.a").exists():
        pytest.skip(f"the library is not built in {built}")
    prefix, project = tmp_path / "prefix", tmp_path / "project"
    subprocess.run(["cmake", "--install", built, "--component", "library", "--prefix", prefix], check=True)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXE_LINKER_FLAGS=-fsanitize=address,undefined", "-GNinja"]
    subprocess.run(["cmake", "-S", EXAMPLES, "-B", project, *options], check=True)
    subprocess.run(["cmake", "--build", project, "--target", "pipelines"], check=True)
    subprocess.run(["cmake", "--install", project, "--prefix", home.path], check=True)
    assert {row["dag_id"] for row in home.rows("dags", "list")} == {"typed_pipeline", "multiples"}
    assert "final value is 110" in home.run("dags", "test", "typed_pipeline").stdout
