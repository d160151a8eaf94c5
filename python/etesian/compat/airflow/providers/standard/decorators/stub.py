from etesian.taskflow.decorators import task

stub = task.stub
