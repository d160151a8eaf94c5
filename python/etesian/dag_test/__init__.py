"""`DAG.test()`: the engine schedules the run, and the process that called it runs the tasks."""
