sales:
  schedule: "0 6 * * *"
  catchup: true
  default_args: {start_date: 2024-01-01, retry: 2}
  tasks:
    - task_id: wait
      operator: airflow.providers.standard.sensors.external_task.ExternalTaskSensor
      external_dag_id: stock
    - task_id: report
      operator: bash
      bash_command: echo {{ dz }} {{ ti.xcom_pull(task_ids='wiat') }}
    - task_id: ok_silenced  # etesian: ignore[undefined-template-name]
      operator: bash
      bash_command: echo {{ region }}

stock:
  schedule: "0 3 * * *"
  default_args: {start_date: 2024-01-01}
  tasks:
    - {task_id: count, operator: bash, bash_command: "true"}
