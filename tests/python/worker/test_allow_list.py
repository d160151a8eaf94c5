"""Only an import whose every effect is known may be shared, and watching it changes nothing that it does."""

import py_compile
import textwrap
import zipfile

import pytest

START = """\
import datetime, json, logging, os, pathlib, sys, time, jinja2, pendulum
from airflow.operators.bash import BashOperator
HERE = os.path.dirname(__file__)
"""

UNKNOWN = [
    # Calls.
    "os.umask(0o077)",
    "os.nice(0)",
    "os.getpid()",
    "os.getloadavg()",
    "import posix; posix.times()",
    "time.process_time()",
    "time.tzset()",
    "import shutil; shutil.disk_usage('/')",
    "import locale; locale.setlocale(locale.LC_ALL, '')",
    "import resource; resource.getrlimit(resource.RLIMIT_CORE)",
    "import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)",
    "import atexit; atexit.register(print)",
    "import ctypes; ctypes.pythonapi.Py_IsInitialized()",
    "import calendar; calendar.setfirstweekday(6)",
    "import decimal; decimal.getcontext().prec = 3",
    "import socket; socket.setdefaulttimeout(1)",
    "import warnings; warnings.simplefilter('error')",
    "sys.setrecursionlimit(2000)",
    "sys.stdout.reconfigure(errors='ignore')",
    "pathlib.Path(__file__).owner()",
    "os.stat(__file__).st_atime",
    "pendulum.set_locale('de')",
    "pendulum.week_starts_at(pendulum.SUNDAY)",
    "logging.basicConfig(force=True)",
    "logging.getLogger('airflow.task').setLevel('ERROR')",
    "from airflow.configuration import conf; conf.set('core', 'a', 'b')",
    "hash('a')",
    "os.path.ismount('/usr')",
    "f'{os.environ}'",
    # The same, by other ways.
    "from os import umask as mask; mask(0)",
    "from pendulum import *; list(map(set_locale, ['de']))",
    "module = pendulum; module.set_locale('de')",
    "list(map(getattr(pendulum, 'set_locale'), ['de']))",
    "vars(pendulum)['set_locale']('de')",
    "from pendulum import set_locale; globals()['set_locale']('de')",
    "import importlib; importlib.import_module('pendulum').set_locale('de')",
    "exec('pendulum.set_locale(\"de\")')",
    "def f(a=pendulum.set_locale('de')): pass",
    "def f(a: pendulum.set_locale('de')): pass",
    "f'{pendulum.set_locale(\"de\")}'",
    "class A:\n    def __init__(self): pendulum.set_locale('de')\nA()",
    "from airflow.decorators import dag\n@dag\ndef d(): [pendulum.set_locale(x) for x in ['de']]\nd()",
    # Changes to what belongs to a library.
    "pendulum._LOCALE = 'de'",
    "setattr(pendulum, '_LOCALE', 'de')",
    "pendulum.__dict__['_LOCALE'] = 'de'",
    "pendulum.DateTime.isoformat = lambda self: ''",
    "del pendulum.DateTime.add",
    "BashOperator.render_template = lambda *_: ''",
    "type.__setattr__(BashOperator, 'ui_color', '')",
    "BashOperator.template_fields_renderers['cwd'] = 'bash'",
    "BashOperator(task_id='t', bash_command='').template_fields_renderers.clear()",
    "BashOperator(task_id='t', bash_command='').render_template = print",
    "BashOperator(task_id='t', bash_command='').subprocess_hook = None",
    "DAG('d').get_template_env = print",
    "jinja2.defaults.DEFAULT_NAMESPACE['team'] = 'x'",
    "from jinja2.filters import FILTERS; FILTERS.update(upper=str.lower)",
    "logging.root.handlers.clear()",
    "logging.getLogger('airflow').propagate = False",
    "import builtins; builtins.team = 'x'",
    "sys.modules['other'] = json",
]

ORDINARY = [
    "import yaml; yaml.safe_load('a: 1')['a']; json.loads('{}').get('a', []).append(1)",
    "with open(__file__, encoding='utf-8') as file: file.read().splitlines()",
    "pathlib.Path(__file__).parent.joinpath('d.py').read_text(); os.path.isdir(HERE); os.environ.get('A', '').lower()",
    "pendulum.datetime(2024, 1, 1, tz='Europe/Paris').subtract(days=1).format('Y'); pendulum.duration(hours=1).seconds",
    "import zoneinfo; datetime.datetime(2024, 1, 1, tzinfo=zoneinfo.ZoneInfo('UTC')).strftime('%F')",
    "datetime.datetime.strptime('2024', '%Y').date().isoformat(); datetime.timezone.utc",
    "sys.path.insert(0, HERE); sys.version_info.major",
    "import re, hashlib, textwrap; re.compile('a', re.I).match('a').group(); hashlib.md5(b'').hexdigest()",
    "import csv, io, collections; collections.OrderedDict(a=list(csv.DictReader(io.StringIO('a')))).items()",
    "jinja2.Template('{{ a }}').render(a=1)",
    "import shutil\ndef later(): return shutil.disk_usage('/'), os.umask(0)",
    "import socket\ndef later(a: socket.socket) -> 'list[socket.socket]': pass",
    "if __name__ == '__main__': os.umask(0)",
    "for n in 'ab': globals()[n] = DAG(n); globals()[n].doc_md = __doc__",
    "with DAG('d') as d: t = BashOperator(task_id='t', bash_command=''); t.retries = 2; t.params['a'] = d.dag_id",
    """
    import dataclasses, enum, functools, typing
    @dataclasses.dataclass(frozen=True)
    class Table:
        name: str
        keys: typing.List[str] = dataclasses.field(default_factory=list)
    class Stage(enum.Enum):
        LIVE = "live"
    @functools.lru_cache
    def table(name): return Table(name)
    table(Stage.LIVE.value).keys.append(getattr(Stage, "LIVE").name)
    Table.kind = "table"
    """,
    """
    class Mine(BashOperator):
        template_fields = (*BashOperator.template_fields, "note")
        def __init__(self, **arguments):
            super().__init__(bash_command="true", **arguments)
            self.note = self.__secret = ""
            self.log.info("made")
    with DAG("d"): Mine(task_id="t")
    """,
]


def load(worker, code):
    worker.write(START + textwrap.dedent(code))
    done = worker.do("load").done
    assert done["errors"] == []
    return done


@pytest.mark.parametrize("code", UNKNOWN)
def test_what_is_not_known_makes_a_file_volatile(worker, code):
    assert load(worker, code)["volatile"]


@pytest.mark.parametrize("code", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_code_does_not(worker, code):
    assert load(worker, code)["volatile"] == []


@pytest.mark.parametrize("form", ["source", "installed", "bytecode", "zipped"])
def test_a_helper_is_watched_in_any_form(worker, form):
    folder = worker.root / {"installed": "site-packages"}.get(form, form)
    folder.mkdir()
    helper = folder / "team.py"
    helper.write_text("import pendulum\nKEPT = {}\ndef set_up(): pendulum.set_locale('de')")
    if form == "bytecode":
        py_compile.compile(helper, folder / "team.pyc")
        helper.unlink()
    elif form == "zipped":
        with zipfile.ZipFile(folder := folder / "team.zip", "w") as archive:
            archive.write(helper, "team.py")
    start = f"sys.path.append({str(folder)!r}); import team; team.KEPT['a'] = team.other = 1"
    assert bool(load(worker, start)["volatile"]) == (form == "bytecode")
    assert load(worker, start + "; team.set_up()")["volatile"]


def test_a_function_that_yaml_names_is_watched(worker):
    code = (
        "from etesian.yaml_dags.values import Decoder\nfrom airflow.utils.module_loading import import_string as find\n"
    )
    named = "Decoder(find, [])._mapping({{'__type__': 'pendulum.{}', '__args__': ['{}']}})"
    assert load(worker, code + named.format("timezone", "UTC"))["volatile"] == []
    assert load(worker, code + named.format("set_locale", "de"))["volatile"] == ["unknown: pendulum.helpers.set_locale"]


def test_watched_code_means_the_same(worker):
    code = """
    from json import dumps
    class Base:
        def name(self): return "base"
    class Mine(Base):
        from os.path import join
        __hidden = 1
        def name(self): return super().name() + str(self.__hidden)
    order = []
    def note(value): order.append(value); return Mine
    note(1).count = 0
    note(2).count += (kept := 2)
    match os.sep:
        case os.curdir: found = "dot"
        case os.sep: found = "slash"
    assert (Mine().name(), order, Mine.count, found, f"{os.sep=}") == ("base1", [1, 2], kept, "slash", "os.sep='/'")
    assert "dumps" in locals() and getattr(Mine, "absent", 3) == 3
    """
    assert load(worker, code)["volatile"] == []


@pytest.mark.parametrize(
    "code",
    [
        "class Proxy:\n    __module__ = property(lambda _: 'a')\n    size = 1\nit = Proxy(); it.size += it.size",
        "class Kind(type):\n    def __eq__(cls, other): return False\nclass A(metaclass=Kind): size = 1\nA().size",
        "class K(type):\n    __module__ = property(lambda c: (c.__dict__, c.__dict__))\nK('A', (), {}).__dict__",
        "import types\nclass Lazy(types.ModuleType):\n    def __init__(self): self.size = 1\nLazy().size",
    ],
)
def test_an_object_that_cannot_be_looked_into_is_only_unknown(worker, code):
    assert load(worker, code)["volatile"][0].startswith("unknown: ")


def test_an_expression_too_deep_to_rewrite_still_loads(worker):
    assert load(worker, "text = 'a'" + ".strip()" * 600 + "\nd = DAG(text)")["dags"][0]["dag_id"] == "a"


def test_a_subclass_of_dag_that_changes_rendering_has_no_native_task(worker):
    code = "class Mine(DAG):\n    def {}(self, *a, **k): return DAG.get_template_env(self)\n"
    code += "with Mine('d'): BashOperator(task_id='t', bash_command='true')"
    assert "native" in load(worker, code.format("describe_team"))["dags"][0]["tasks"][0]
    assert "native" not in load(worker, code.format("get_template_env"))["dags"][0]["tasks"][0]


@pytest.mark.parametrize(
    ("code", "shared"),
    [
        ("datetime.datetime.now(); sys.path.append('/nowhere')", True),
        ("pendulum.set_locale('de')", False),
        ("datetime.datetime.now(); jinja2.filters.FILTERS.clear()", False),
        ("os.umask(0)", False),
    ],
)
def test_a_survey_ends_after_a_file_that_may_affect_the_next(worker, code, shared):
    files = [worker.write(START + code), worker.write("import sys; assert '/nowhere' not in sys.path", "next.py")]
    results = worker.do("survey", files=[str(file) for file in files], seconds=60).done["files"]
    assert [result["errors"] for result in results] == [[]] * (2 if shared else 1)
