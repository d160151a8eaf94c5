"""What an import may use and still be shared or run natively. Whatever is not listed here is unknown.

A function belongs here if it changes nothing outside its arguments and its result, and reaches the system only through
Python's `os`, `time`, `datetime` and `open`, where tracking.py sees it. So `pendulum.now` is listed, and counts as a
reading of the clock; `pendulum.set_locale` is not.
"""

from __future__ import annotations

import sys


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What these do while they are themselves imported does not reach a DAG. `airflow` is ours, and the providers.
SAFE_TO_IMPORT = sys.stdlib_module_names | _names(
    """airflow attr attrs boto3 botocore certifi charset_normalizer croniter cryptography dateutil docker etesian fsspec
    httpx idna jinja2 jsonschema kubernetes markupsafe numpy packaging pandas pendulum pluggy psycopg2 pydantic
    pydantic_core pytz requests six sqlalchemy tenacity typing_extensions tzdata urllib3 yaml"""
)

# `getattr`, `setattr` and `delattr` are missing because the watcher replaces them.
PLAIN_BUILTINS = _names(
    """abs aiter all anext any ascii bin callable chr dir divmod format globals hasattr hex isinstance issubclass iter
    len locals max min next oct ord pow print repr round sorted sum"""
)

# Modules of which everything is known, with those below them.
_WHOLE = _names(
    """abc base64 binascii bisect collections configparser contextlib copy dataclasses datetime enum fnmatch fractions
    functools genericpath glob graphlib hashlib heapq hmac itertools json keyword math numbers pathlib posixpath pprint
    re shlex stat statistics string struct textwrap tomllib typing unicodedata urllib.parse zlib blake2 md5 sha1 sha2

    attr attrs croniter dateutil markupsafe packaging.version pydantic pydantic_core pytz tenacity typing_extensions
    docker.types kubernetes.client.models

    airflow.operators.sensors etesian.authoring etesian.client.masking etesian.config.plugins
    etesian.config.settings etesian.exceptions etesian.hooks.base etesian.hooks.notifier etesian.loading
    etesian.operators etesian.runtime.connection etesian.runtime.context etesian.runtime.dag_run
    etesian.runtime.macros etesian.runtime.task_instance etesian.runtime.variable etesian.runtime.xcom
    etesian.sensors etesian.shims.dates etesian.states etesian.storage.path etesian.taskflow etesian.timezone
    etesian.utils.helpers etesian.utils.links etesian.utils.logging_mixin etesian.utils.module_loading
    etesian.utils.operator_helpers etesian.utils.types etesian.utils.weekday etesian.values etesian.yaml_dags
    etesian.runtime.secrets_backends etesian.runtime.templater etesian.shims.web_plugins"""
)

_FILE_METHODS = "close flush read readline readlines seek tell write __enter__ __exit__ __iter__ __next__"
_LOG_METHODS = "critical debug error exception getChild getEffectiveLevel info isEnabledFor log warn warning"
_SETTING_METHODS = (
    "get get_mandatory_value getboolean getfloat getint getjson getlist getsection has_option has_section"
)


def _methods(classes: str, methods: str) -> str:
    return " ".join(f"{kind} {kind}.{method}" for kind in classes.split() for method in methods.split())


# By package, and by the name that a thing gives itself. `Class.*` is a class with all its methods.
_SOME = {
    package: _names(text)
    for package, text in {
        "ast": "literal_eval",
        "builtins": " ".join(PLAIN_BUILTINS) + " str.maketrans bytes.maketrans",
        "calendar": "_localized_day _localized_month isleap monthrange timegm weekday",
        "csv": "DictReader.* DictWriter.* reader writer",
        "decimal": "Decimal.*",
        "etesian": _methods("AirflowConfigParser", _SETTING_METHODS) + " provide_session",
        "importlib": "import_module find_spec module_from_spec spec_from_file_location ModuleSpec SourceFileLoader "
        "_LoaderBasics.exec_module",
        "inspect": "Parameter.* Signature.* cleandoc getdoc getmembers isclass isfunction signature",
        "io": "open BytesIO.* StringIO.* "
        + _methods("_IOBase _BufferedIOBase _TextIOBase BufferedReader BufferedWriter TextIOWrapper", _FILE_METHODS),
        "jinja2": "BaseLoader ChainableUndefined DebugUndefined DictLoader Environment.* FileSystemLoader "
        "StrictUndefined Template.* Undefined pass_context select_autoescape",
        "logging": "getLogger critical debug error exception info warning "
        + _methods("Logger RootLogger", _LOG_METHODS),
        "operator": "add and_ attrgetter eq ge getitem gt itemgetter le lshift lt mul ne not_ or_ rshift sub",
        "os": "_Environ.* PathLike fsdecode fsencode fspath getenv listdir makedirs stat_result strerror walk",
        "pendulum": "Date.* DateTime.* Duration.* FixedTimezone.* FormattableMixin.* Interval.* Time.* Timezone.* date "
        "datetime duration from_format from_timestamp instance interval local naive now parse time timezone today "
        "tomorrow yesterday",
        "pluggy": "HookimplMarker.*",
        "random": "Random.*",
        "sys": "exc_info exit intern version_info",
        "time": "mktime sleep strptime struct_time",
        "types": "GenericAlias SimpleNamespace UnionType",
        "uuid": "UUID.* uuid3 uuid4 uuid5",
        "warnings": "catch_warnings.* warn",
        "yaml": "BaseLoader CLoader CSafeLoader FullLoader Loader SafeLoader dump full_load load load_all safe_dump "
        "safe_load safe_load_all",
        "zoneinfo": "ZoneInfo.*",
    }.items()
}
_SAME_AS = {"posix": "os", "frozen_importlib": "importlib", "frozen_importlib_external": "importlib"}

# An instance of one of their classes is the file's own, and so it may be assigned to. A Logger, say, is shared.
_MAKE_RECORDS = (
    *("etesian.authoring.", "etesian.operators.", "etesian.sensors.", "etesian.runtime.connection", "airflow."),
    *("etesian.loading.", "etesian.taskflow.", "etesian.values.assets", "etesian.values.fields"),
    *("etesian.values.params", "kubernetes.client.models.", "jinja2.environment", "types"),
)

# Audit events that tell of nothing that can vary. Opening, listing and importing are looked at one by one.
HARMLESS_EVENTS = _names(
    """array.__new__ builtins.id code.__new__ compile function.__new__ glob.glob glob.glob/2 marshal.dumps marshal.load
    marshal.loads object.__delattr__ object.__getattr__ object.__setattr__ os.walk pathlib.Path.glob pathlib.Path.rglob
    pathlib.Path.walk sys._getframe sys._getframemodulename time.sleep"""
)
# Requests whose answers the engine keeps as inputs, or that depend on their members alone.
REPEATABLE_REQUESTS = _names(
    """connection.get dag_files dialect.get mask schedule.manual schedule.ticks setting.get setting.list setting.section
    variable.get yaml.read"""
)


def is_listed(module: str, name: str, is_class: bool = False) -> bool:
    """`name` is a qualified name, as in `DateTime.add`."""
    if module.startswith("airflow.providers."):
        # Making an operator or a hook only keeps its arguments. Their other methods do the work.
        return is_class or name.endswith(".__init__") or ".decorators." in module
    # `_csv` is the C half of `csv`.
    parts = module.lstrip("_").split(".")
    if any(".".join(parts[:length]) in _WHOLE for length in range(1, len(parts) + 1)):
        return True
    names = _SOME.get(_SAME_AS.get(parts[0], parts[0]), frozenset())
    return name in names or f"{name.partition('.')[0]}.*" in names


def makes_records(module: str) -> bool:
    return module.startswith(_MAKE_RECORDS)
