"""Finding, compiling and caching C++ DAG files, and the errors of those that are wrong."""

import json
import re
import shutil
import subprocess

import pytest
from cpp_kit import QUICK, SOURCES, compiler_for, install_program, stored

DAG = """
#include "言葉 $1.hpp"
etesian::Dag greet() {
  etesian::Dag dag("greet");
  dag.add(etesian::bash("say", std::string("echo ") + word + " >> $OUT/said"));
  return dag;
}
ETESIAN_DAGS(greet);
"""
HEADER = '#include <etesian/etesian.hpp>\nconst char* word = "{}";\n'


@pytest.fixture
def home(home):
    """Its compiler adds a line to $OUT/compiles each time."""
    home.env |= QUICK | {"AIRFLOW__ETESIAN__CXX": "echo >> $OUT/compiles; c++"}
    return home


def import_errors(home):
    return {
        row["filepath"].rpartition("/")[2]: row["error"] for row in home.rows("dags", "list-import-errors", status=None)
    }


def test_a_file_is_compiled_only_when_it_or_its_header_changes(home):
    home.write("my dags/言葉 $1.hpp", HEADER.format("one"))
    source = home.write("my dags/挨拶 $(x).cpp", "\ufeff" + DAG.lstrip().replace("\n", "\r\n"))
    home.run("dags", "test", "greet")
    source.touch()
    home.run("dags", "reserialize")
    assert len(home.lines("compiles")) == 1

    home.run("dags", "unpause", "greet")
    home.start()
    before = stored(home, "SELECT * FROM dag_version")
    home.write("my dags/言葉 $1.hpp", HEADER.format("two"))
    home.until(lambda: stored(home, "SELECT * FROM dag_version") != before, timeout=120)
    home.run("dags", "trigger", "greet")
    home.until(lambda: home.lines("said") == ["one", "two"])
    assert len(home.lines("compiles")) == 2


def test_a_compiler_error_is_an_import_error_at_the_user_s_line_and_is_cached(home):
    home.write(
        "wrong.cpp",
        """
        #include <etesian/etesian.hpp>
        using namespace etesian;
        void add_tasks(Dag dag) {
          dag.add(task("show", [](int) {}, dag.add(bash("name", "hostname"))));
        }
        """,
    )
    home.run("dags", "reserialize", status=None)
    home.run("dags", "reserialize", status=None)
    error = import_errors(home)["wrong.cpp"]
    assert "wrong.cpp:4: error: the type of this Output is not the type of the function's parameter" in error
    assert "Parameter = int" in error
    assert len(home.lines("compiles")) == 1


def test_a_dag_that_cannot_be_built_hides_no_other_and_settings_give_the_defaults(home):
    home.write(
        "mixed.cpp",
        """
        #include <etesian/etesian.hpp>
        using namespace etesian;
        Dag no_stage() { return Dag("a").stage("s", [](Stage& stage) { (void)stage.get(Key<int>("rows")); }); }
        Dag bad_date() { return Dag("b", {.start_date = "next week"}); }
        Dag bad_cron() { return Dag("c", {.schedule = "61 * * * *"}); }
        Dag fine() {
          Dag dag("fine", {.schedule = 1h, .start_date = "2024/01/01"});
          dag.add(empty_task("t"));
          return dag;
        }
        ETESIAN_DAGS(no_stage, bad_date, bad_cron, fine);
        """,
    )
    home.env |= {"AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "4", "AIRFLOW__CORE__DEFAULT_TIMEZONE": "Asia/Seoul"}
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["fine"]
    errors = "\n".join(row["error"] for row in home.rows("dags", "list-import-errors", status=None))
    assert "mixed.cpp:3: error: stage 's' of DAG 'a' asks for 'rows', which no stage before it has put" in errors
    assert "mixed.cpp:4: error: 'next week' is not a date" in errors
    assert re.search(r"mixed.cpp:5: error: .*61", errors)
    ((text,),) = stored(home, "SELECT document FROM dag_version")
    document = json.loads(text)
    assert (document["start_date"], document["tasks"][0]["retries"]) == ("2023-12-31T15:00:00+00:00", 4)

    home.run("dags", "list", env={"AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "5"})
    ((text,),) = stored(home, "SELECT document FROM dag JOIN dag_version USING (dag_id, version)")
    assert json.loads(text)["tasks"][0]["retries"] == 5


@pytest.mark.parametrize(
    ("source", "settings", "error"),
    [
        ('#include "absent.hpp"\nETESIAN_DAGS(f);', {}, "a.cpp:1: error: absent.hpp: No such file"),
        ("int f();\nint x = f();\n/*\nETESIAN_DAGS */", {}, "undefined reference to `f()'"),
        ("/*\nETESIAN_DAGS */ int main() { __builtin_trap(); }", {}, "has a main() of its own, so it is not run"),
        ("int x = (__builtin_trap(), 0);\n/*\nETESIAN_DAGS */", {}, "could not be built: the program was killed by"),
        ("ETESIAN_DAGS(f);", {"AIRFLOW__ETESIAN__CXX": "no-such-compiler"}, "no C++ compiler was found"),
        (
            "ETESIAN_DAGS(f);",
            {"AIRFLOW__ETESIAN__CXX": "sleep 600;", "AIRFLOW__ETESIAN__CXX_TIMEOUT": "0.1"},
            "the compiler timed out",
        ),
        ("ETESIAN_DAGS(f);".encode("utf-16"), {}, "saved as UTF-16"),
    ],
)
def test_a_file_that_gives_no_program_says_why(home, source, settings, error):
    (home.dags / "a.cpp").write_bytes(source if isinstance(source, bytes) else source.encode())
    home.env |= settings
    assert error in import_errors(home)["a.cpp"]


def test_nothing_else_in_the_folder_is_compiled_or_run(home):
    for name in ("tool", "tool.dag"):
        home.write(name, "#!/bin/sh\n# .note.etesian ETESIAN_DAGS\necho >> $OUT/ran\n").chmod(0o755)
    shutil.copy(shutil.which("false"), home.dags / "binary.dag")
    shutil.copy(home.cli, home.dags / "engine.dag")
    home.write("other.cpp", "// #include <etesian/etesian.hpp>\nint main() {}\n")
    home.write("a_test.cpp", "#include <etesian/etesian.hpp>\n#include <etesian/testing.hpp>\n")
    assert home.rows("dags", "list") == []
    assert import_errors(home) == {}
    assert list(home.out.iterdir()) == []


def test_a_python_dag_bag_leaves_cpp_files_out(home):
    home.write("a.cpp", DAG)
    script = "from airflow.models import DagBag; print(DagBag().import_errors)"
    assert home.run("python", "-c", script).stdout == "{}\n"


def test_a_program_that_lost_its_mode_says_so(home, tmp_path_factory):
    install_program(home, tmp_path_factory).chmod(0o644)
    assert "chmod +x" in import_errors(home)["tests.dag"]


def test_each_mistake_is_one_readable_compile_error(home):
    source = SOURCES / "mistakes.cpp"
    command = [*compiler_for(home), "-fsyntax-only", "-fno-diagnostics-show-caret", "-ftrack-macro-expansion=0", source]
    output = subprocess.run(command, env=home.env | {"LC_ALL": "C"}, capture_output=True, text=True).stderr
    reported, line = [], None
    for message in output.splitlines():
        if place := re.match(r".*mistakes.cpp:(\d+):\d+: +(error|required from here)", message):
            line = int(place[1])
        if "error: " in message:
            reported.append((line, message))
    lines = enumerate(source.read_text().splitlines(), 1)
    expected = {number: text.partition("// error: ")[2] for number, text in lines if "// error: " in text}
    assert sorted(line for line, _ in reported) == sorted(expected), output
    for line, message in reported:
        assert expected[line] in message
