from etesian.authoring.decorators import task

stub = task.stub
