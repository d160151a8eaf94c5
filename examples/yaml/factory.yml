# The team's defaults, and two DAGs that say only how they differ. A defaults.yml would share them between files.
default:
  schedule: "@daily"
  catchup: false
  max_active_tasks: 10
  default_args:
    owner: data-team
    start_date: 2024-01-01
    timezone: Asia/Seoul
    retries: 1
    retry_delay: 5 minutes

yaml_sales:
  in_order:
    - {task_id: extract, operator: bash, bash_command: "echo extracting {{ ds }}"}
    - # A nested list runs in parallel.
      - {task_id: by_region, operator: bash, bash_command: echo summing by region}
      - {task_id: by_product, operator: bash, bash_command: echo summing by product}
    - {task_id: publish, operator: bash, bash_command: echo publishing}

yaml_stock:
  schedule: 30 6 * * 1-5
  default_args:
    retries: 3
  in_order:
    - {task_id: count, operator: bash, bash_command: echo counting}
    - {task_id: reorder, operator: bash, bash_command: echo reordering}
