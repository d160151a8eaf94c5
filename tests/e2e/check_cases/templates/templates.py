import jinja2
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset


def bash(task_id, command, **more):
    return BashOperator(task_id=task_id, bash_command=command, **more)


class AddsNames(BashOperator):
    def render_template_fields(self, context, jinja_env=None):
        super().render_template_fields({**context, "region": "eu"}, jinja_env)


with DAG("names", schedule=None, params={"table": "t"}, user_defined_macros={"shout": str.upper}):
    bash("typo", "echo {{ ds_nodsh }}")
    bash("param", "echo {{ table }}")
    bash("macro", "echo {{ ds_add(ds, 1) }}")
    bash("in_env", "env", env={"WHERE": "{{ region | upper }}"})
    bash("in_a_branch", "{% if params.table %}{{ region }}{% endif %}")
    bash("unclosed", "echo {{ ds }")
    bash("go_template", "docker ps\ndocker inspect -f '{{.Id}}' web")
    bash("filter", "echo {{ logical_date | ds_nodahs }}")
    bash("no_script", "TOKEN=secret /opt/jobs/run.sh")
    bash("no_include", "{% include 'sql/absent.sql' %}")
    bash("in_include", "{% set day = ds %}{% include 'report.sql' %}")
    bash("ok_script", "/opt/jobs/run.sh ")
    bash("ok_macro", "echo {{ shout(params.table) }} {{ macros.ds_add(ds, -1) }}")
    bash("ok_guarded", "{{ region | default('eu') }} {% if zone is defined %}{{ zone }}{% endif %}")
    bash("ok_own_names", "{% for part in range(2) %}{% set n = loop.index %}{{ part }}{{ n }}{% endfor %}")
    bash("ok_raw", "{% raw %}{{ anything }}{% endraw %} {# {{ unseen }} #} {% include 'x' ignore missing %}")
    AddsNames(task_id="ok_own_context", bash_command="echo {{ region }}")
    BashOperator.partial(task_id="mapped", bash_command="echo {{ runid }}").expand(env=[{}])

with DAG("lenient", schedule=None, template_undefined=jinja2.Undefined):
    bash("blank", "echo {{ region }}")

with DAG("search_path_elsewhere", schedule=None, template_searchpath="/srv/only-in-production"):
    bash("script", "run.sh")

with DAG("by_asset", schedule=[Asset("orders")]):
    bash("dated", "echo {{ ds }}")

with DAG("ok_delimiters", jinja_environment_kwargs={"variable_start_string": "[[", "variable_end_string": "]]"}):
    bash("braces", "echo {{.Id}} [[ ds ]]")
