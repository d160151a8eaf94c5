"""Whatever the C++ evaluator renders, real Jinja2 renders the same, in the context that a Python task gets."""

# ruff: noqa: ISC004 - the grammar's strings run over several lines

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pendulum
import pytest

from etesian.authoring.dag import DAG
from etesian.authoring.operator import BaseOperator
from etesian.client import engine
from etesian.runtime import templating
from etesian.runtime.dag_run import DagRun
from etesian.runtime.task_instance import TaskInstance

pytestmark = pytest.mark.filterwarnings("ignore:.*invalid escape sequence", "ignore::SyntaxWarning")

ROOT = Path(__file__).parents[2]
DRIVER = ROOT / os.environ.get("ETESIAN_BUILD_DIR", "build/debug") / "bin/template_driver"
RECORDED = json.loads((ROOT / "tests/conformance/tables/template_contexts.json").read_text(encoding="utf-8"))
COUNT = int(os.environ.get("ETESIAN_TEMPLATE_CASES", "1000"))

OLD = {"dialect": 2, "removed_names": True}
CONTEXTS = {
    "scheduled": RECORDED["scheduled"],
    "manual": RECORDED["manual"],
    "dialect 2": {**RECORDED["scheduled"], **OLD, "previous_logical_date": "2024-02-29T05:00:00Z", "timezone": "UTC"},
    "dialect 2, manual": {
        **RECORDED["manual"],
        **OLD,
        "logical_date": "2023-11-05T05:30:00.012340Z",
        "data_interval_start": "2020-12-31T23:59:59Z",
        "data_interval_end": "2024-01-31T12:00:00Z",
    },
}

# Alternatives are separated by " ; ", and <kind> is filled in. The first string of a kind holds those that end soon.
GRAMMAR = {
    "int": (
        "0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 7 ; 12 ; 31 ; -45 ; 400 ; params.limit ; ti.try_number ; ti.map_index ; "
        "ti.max_tries ; conn.warehouse.port ; ti.xcom_pull('count') ; 9007199254740993 ; 9223372036854775807",
        "<int> <math> <int> ; -<int> ; <any>|int ; <any>|int(5) ; <any>|length ; <list>|sum ; <int>|abs ; "
        "<date>.<field> ; <date>.weekday() ; <date>.isoweekday() ; <delta>.days ; <delta>.seconds ; <int>|round",
    ),
    "real": (
        "0.5 ; 2.5 ; -0.0 ; 0.1 ; 2.675 ; 1e16 ; 1e15 ; 1.5e-5 ; 0.0001 ; -123456.789 ; 1e308 ; params.ratio",
        "<real> <math> <int> ; <int> <math> <real> ; <int> / <int> ; <any>|float ; <real>|round(<int>) ; <real>|abs ; "
        "<real>|round(1, 'ceil') ; <real>|round(method='floor') ; <date>.timestamp() ; <delta>.total_seconds() ; "
        "(<date> - <date>).total_seconds() ; -<real>",
    ),
    "text": (
        r"""'' ; 'a' ; '-' ; ' Ab c ' ; "it's" ; 'q"\'' ; 'a\nb\t\\' ; '\d' ; '日本語　' ; '😀ß' ; '<&>' ; '12' ; """
        "' -3.9 ' ; '1e3' ; '-0' ; '007' ; 'inf' ; '1_0' ; 'a' 'b' ; '}}' ; '\x1f\x7f\xa0' ; '2024-1-5' ; "
        "'2023-02-29' ; ds ; ds_nodash ; ts ; ts_nodash ; ts_nodash_with_tz ; run_id ; task_instance_key_str ; "
        "prev_ds ; next_ds_nodash ; yesterday_ds ; tomorrow_ds_nodash ; params.title ; params.path ; params['env'] ; "
        "var.value.bucket ; var.value['retries'] ; dag.dag_id ; task.task_id ; task.owner ; ti.run_id ; "
        "dag_run.run_type ; conn.warehouse.password ; conn.api.login ; conn.get('api').host",
        "<any> ~ <any> ; <text> + <text> ; <text> * <int> ; <text>[<int>] ; <text>[<slice>] ; <any>|<filter> ; "
        "<text>.<method>() ; <text>.strip(<text>) ; <text>.rstrip('a-0 ') ; <text>.replace(<text>, <text>) ; "
        "<text>.replace('0', '', <int>) ; <any>|replace(<any>, <any>) ; <text>|replace('-', new='/', count=<int>) ; "
        "<text>.zfill(<int>) ; <text>.join(<list>) ; <list>|join(<any>) ; <any>|join ; <percent> % <any> ; "
        "<percent> % (<any>, <real>) ; <percent>|format(<int>) ; <braces>.format(<any>, <real>, a=<int>) ; "
        "<date>|<stamp> ; <date>.date()|<stamp> ; <date>.strftime('<strftime><strftime> <strftime>') ; "
        "<date>.format('<token><token> <token>') ; <date>.<spelling>() ; <date>.date().<spelling>() ; "
        "macros.ds_add(<text>, <int>) ; macros.ds_add(ds, days=<int>) ; var.value.get(<text>, <any>) ; "
        "macros.ds_format(<text>, <strptime>, '<strftime>') ; macros.ds_format(ds, '%Y-%m-%d', '<strftime>')",
    ),
    "date": (
        "logical_date ; logical_date ; data_interval_start ; data_interval_end ; execution_date ; "
        "prev_execution_date ; next_execution_date ; dag_run.logical_date ; dag_run.run_after ; dag_run.start_date ; "
        "dag_run.data_interval_end ; macros.datetime(2024, 1, 31, hour=12) ; logical_date.in_tz(<zone>)",
        "<date> + <delta> ; <date> - <delta> ; <delta> + <date> ; <date>.add(<unit>=<int>) ; "
        "<date>.subtract(<unit>=<int>, <unit>=<int>) ; <date>.in_timezone(<zone>) ; <date>.astimezone(<zone>) ; "
        "<date>.start_of('<period>') ; <date>.end_of('<period>') ; <date>.replace(<field>=<int>) ; "
        "<date>.set(<field>=<int>) ; <date>.at(<int>, 30) ; <date>.date() ; <date>.date() + <delta> ; "
        "macros.datetime(2023, <int>, <int>) ; macros.datetime.strptime(<text>, <strptime>)",
    ),
    "delta": (
        "macros.timedelta(1) ; macros.timedelta(hours=21) ; macros.timedelta(days=-1, microseconds=7)",
        "macros.timedelta(<unit>=<int>) ; macros.timedelta(<unit>=<real>) ; <delta> <math> <delta> ; "
        "<delta> * <int> ; -<delta> ; <date> - <date>",
    ),
    "list": (
        "[] ; () ; params.regions ; ti.xcom_pull(task_ids='list_ids') ; ['b', 'B', 'a', 'A'] ; (2, 1.0, 1) ; "
        "ti.xcom_pull(['count', 'absent']) ; params.db.keys() ; params.db.values()",
        "[<any>, <any>] ; (<any>,) ; <list> + <list> ; <list>[<slice>] ; <any>|list ; <list>|sort ; "
        "<list>|sort(reverse=true) ; <list>|map('<filter>') ; <text>.split(<text>) ; <text>.rsplit('0', <int>) ; "
        "<text>.split('-', maxsplit=<int>)",
    ),
    "dict": (
        "{} ; params ; params.db ; dag_run.conf ; var.json.settings ; conn.warehouse.extra_dejson ; "
        "conn.api.extra_dejson ; ti.xcom_pull('extract', 'sales_etl', key='return_value')",
        "{<text>: <any>, 'a': <any>} ; {'items': 1, 'env': <any>} ; var.json.get(<text>, <dict>)",
    ),
    "bool": (
        "true ; False ; params.dry_run",
        "<any> <compare> <any> ; <int> <compare> <real> <compare> <int> ; <text> <compare> <text> ; "
        "<date> <compare> <date> ; <any> in <list> ; <text> not in <dict> ; not <any> ; <any> is <test> ; "
        "<any> is not <test> ; <text>.startswith(<text>) ; <text>.endswith(<text>)",
    ),
    "any": (
        "<int> ; <real> ; <text> ; <text> ; <date> ; <list> ; <dict> ; <bool> ; none ; missing ; dag_run ; test_mode",
        "<int> ; <real> ; <text> ; <text> ; <text> ; <date> ; <date> ; <delta> ; <list> ; <dict> ; <bool> ; <bool> ; "
        "<any> if <any> else <any> ; <any> if <bool> ; <any> or <any> ; <any> and <any> ; <any> <math> <any> ; "
        "<any>|default(<any>) ; <any>|d(<any>, true) ; <dict>.<key> ; <dict>['<key>'] ; <dict>.get('<key>', <any>) ; "
        "<list>[<int>] ; <list>.0 ; <list>|<filter> ; conn.get(<text>, <any>)",
    ),
}
WORDS = {
    "math": "+ ; - ; * ; / ; // ; % ; **",
    "compare": "== ; != ; < ; <= ; > ; >= ; in",
    "slice": ": ; :4 ; -2: ; ::-1 ; 1:-1:2 ; <int>:<int> ; <int>:<int>:<int>",
    "key": "env ; rows ; port ; nothing ; tags ; absent ; items ; get ; _x",
    "filter": "upper ; lower ; capitalize ; trim ; string ; tojson ; tojson ; safe ; first ; last ; min ; max ; count",
    "test": "defined ; undefined ; none ; string ; number ; mapping ; true ; false ; odd ; even ; divisibleby 3",
    "method": "upper ; lower ; capitalize ; strip ; lstrip ; rstrip ; split",
    "percent": "'%s' ; '%d%%' ; '%03d' ; '%7s|' ; '%08.2f' ; '%s %f' ; '%s %.0f' ; '%-3d' ; 'none'",
    "braces": "'{}' ; '{} {:.2f}' ; '{1}{0}' ; '{a:03d}{{}}' ; '{a:4}' ; '{:5}' ; '{0}{}' ; '{1:08.3f}' ; '{a:.1f}'",
    "stamp": "ds ; ds_nodash ; ts ; ts_nodash ; ts_nodash_with_tz",
    "spelling": "isoformat ; to_date_string ; to_time_string ; to_datetime_string ; to_iso8601_string",
    "field": "year ; month ; day ; hour ; minute ; second ; microsecond ; int_timestamp ; quarter ; day_of_year ; "
    "week_of_year ; days_in_month",
    "unit": "years ; months ; weeks ; days ; days ; hours ; minutes ; seconds ; milliseconds ; microseconds",
    "period": "year ; month ; week ; day ; hour ; minute ; second ; microsecond",
    "zone": "dag.timezone ; 'UTC' ; 'utc' ; 'Etc/UTC' ; 'America/New_York' ; 'Asia/Kathmandu' ; 'America/Havana' ; "
    "'Australia/Lord_Howe' ; 'Europe/Dublin' ; 'America/St_Johns' ; 'asia/tokyo' ; '+09:00' ; 'Asia/' ; 'UTC0'",
    "strptime": "'%Y-%m-%d' ; '%Y%m%d' ; '%Y%m%dT%H%M%S' ; '%y' ; '%d' ; '%Y-%d-%m'",
    "strftime": " ; ".join([*(f"%{letter}" for letter in "YymdeHIMSjpaAbBuwUWVGFTDRzZfs%"), "%-d", "%-H", "%-j", "年"]),
    "token": "YYYY ; YY ; Y ; MMMM ; MMM ; MM ; M ; Do ; DDDD ; DDD ; DD ; D ; dddd ; ddd ; dd ; d ; E ; HH ; H ; "
    "hh ; h ; mm ; m ; ss ; s ; SSS ; S ; A ; a ; Z ; ZZ ; Q ; o ; T ; [at] ; [ ; ] ; - ; - ; : ; : ; / ; /",
    "open": "{{ ; {{ ; {{- ; {{+",
    "close": "}} ; }} ; -}}",
    "filler": "a ;   ; \n ; \r\n ; \r ; \u3000 ; { ; } ; {# c #} ; {#- c -#} ; {#-#} ; {#+ {{ +#} ; -",
}


def fill(form, rng, depth):
    def expansion(match):
        kind = match[1]
        if kind in WORDS:
            return fill(rng.choice(WORDS[kind].split(" ; ")), rng, 0)
        goes_on = depth > 0 and rng.random() < 0.7
        chosen = rng.choice(GRAMMAR[kind][goes_on].split(" ; "))
        text = fill(chosen, rng, depth if re.fullmatch(r"<\w+>", chosen) else depth - 1)
        # Without its parentheses, an expression tries the precedence of operators.
        return f"({text})" if rng.random() < 0.8 and not text.isidentifier() else text

    return re.sub(r"<([a-z]+)>", expansion, form)


def random_template(rng):
    kind = rng.choice([*GRAMMAR, "text", "text", "date", "any"])
    source = fill(f"<filler><filler><open> <{kind}> <close><filler><filler>", rng, rng.randint(1, 3))
    if rng.random() < 0.15:
        at = rng.randrange(len(source))
        source = source[:at] + rng.choice(["", "", *"-.,:'\\()[]{}0e|#% "]) + source[at + rng.randint(0, 1) :]
    return source


def native(recorded, templates):
    request = json.dumps({"context": recorded, "templates": templates})
    return json.loads(subprocess.run([DRIVER], input=request.encode(), stdout=subprocess.PIPE, check=True).stdout)


def answer(recorded, method, members):
    """The engine's side of the task protocol."""
    if method == "variable.get":
        return recorded["variables"].get(members["key"])
    if method == "connection.get":
        fields = recorded["connections"].get(members["conn_id"])
        return fields and {"conn_id": members["conn_id"], **fields}
    if method == "xcom.get":
        stored = recorded["xcoms"].get(members["task_id"], {})
        row = {"run_id": members["run_id"], "task_id": members["task_id"], "map_index": -1}
        return [row | {"key": key, "text": json.dumps(value)} for key, value in stored.items() if key == members["key"]]
    return None


class Python:
    """Renders as a Python task does."""

    def __init__(self, recorded):
        start = pendulum.datetime(2020, 1, 1, tz=recorded["timezone"])
        dag = DAG(recorded["dag_id"], schedule=None, start_date=start, params=recorded["params"])
        task = BaseOperator(task_id=recorded["task_id"], owner=recorded["owner"], dag=dag)
        run = DagRun.from_row({**recorded, "state": "running", "conf": json.dumps(recorded["conf"])})
        ti = TaskInstance(task, dag_run=run)
        ti.take_progress(recorded)
        ti.job = {"removed_names": False, **recorded}
        ti.dialect = recorded.get("dialect", 3)
        self.context = ti.get_template_context()
        self.env = templating.jinja_environment(dag)

    def render(self, source):
        try:
            return templating.render_value(source, self.context, self.env)
        except Exception as error:
            return error


@pytest.fixture(params=CONTEXTS)
def recorded(request, monkeypatch):
    context = CONTEXTS[request.param]
    monkeypatch.setattr(engine, "request", lambda method, **members: answer(context, method, members))
    return context


def compare(recorded, python, templates):
    """Returns how many of the templates were rendered natively."""
    answered = [pair for pair in zip(templates, native(recorded, templates), strict=True) if pair[1] is not None]
    results = [(source, ours, python.render(source)) for source, ours in answered]
    different = sorted((result for result in results if result[1] != result[2]), key=lambda result: len(result[0]))
    assert not different, "template, native, Jinja2:\n" + "\n".join(repr(result)[:400] for result in different[:20])
    return len(answered)


def test_random_templates(recorded):
    rng = random.Random(json.dumps(recorded))
    templates = [random_template(rng) for _ in range(COUNT)]
    assert compare(recorded, Python(recorded), templates) > COUNT * 0.3


def test_no_name_that_python_defines_is_undefined_natively(recorded):
    python = Python(recorded)
    names = [*python.context, *python.env.globals, "self", "loop", "caller", "varargs", "kwargs", "super"]
    assert compare(recorded, python, [f"{{{{ {name} is defined }}}}" for name in names]) > 10
