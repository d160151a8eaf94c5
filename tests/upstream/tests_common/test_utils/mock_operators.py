from airflow.sdk import BaseOperator


class MockOperator(BaseOperator):
    template_fields = ("arg1", "arg2")

    def __init__(self, arg1="", arg2="", **kwargs):
        super().__init__(**kwargs)
        self.arg1 = arg1
        self.arg2 = arg2

    def execute(self, context):
        pass
