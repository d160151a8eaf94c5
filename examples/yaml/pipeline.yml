# Bash gives 10, a function adds 100, and the last task prints "final value is 110".
yaml_pipeline:
  tasks:
    - &produce
      task_id: produce
      operator: bash
      bash_command: echo 10
    - task_id: add
      decorator: airflow.sdk.task
      python_callable_file: steps.py
      python_callable_name: add
      value: +produce # that task's result, which also makes the edge
      amount: 100
    - task_id: show
      operator: bash
      bash_command: echo "final value is {{ ti.xcom_pull(task_ids='add') }}"
      dependencies: [add]

# It shares the first stage, and needs no Python to run.
yaml_doubling:
  in_order:
    - *produce
    - task_id: double
      operator: bash
      bash_command: echo "doubled value is $(( {{ ti.xcom_pull(task_ids='produce') }} * 2 ))"
