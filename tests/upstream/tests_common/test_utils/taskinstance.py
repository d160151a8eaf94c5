from tests_common.sides import side

create_task_instance = side.new_instance
run_task_instance = side.run_instance


def get_template_context(ti, task, session=None):
    return side.context_of(ti, task)


def render_template_fields(ti, task, context=None, jinja_env=None, session=None):
    task.render_template_fields(context or side.context_of(ti, task), jinja_env)
    return task


class TaskInstanceWrapper:
    """A task instance that keeps the operator as it was written, where Airflow 3.2's has only the stored one."""

    def __init__(self, ti, task):
        vars(self).update(_ti=ti, _task=task)

    @property
    def task(self):
        return self._task

    def __getattr__(self, name):
        return getattr(self._ti, name)

    def __setattr__(self, name, value):
        setattr(self._ti, name, value)

    def run(self, **options):
        return side.run_instance(self._ti, self._task, **options)

    def get_template_context(self):
        return side.context_of(self._ti, self._task)

    def render_templates(self, **options):
        return render_template_fields(self._ti, self._task, **options)
