// Generated from /openapi.json. Do not edit: docs/development.md says how to generate it again.
export interface components {
  schemas: {
    create_backfill_dry_run: {
      backfills: {
        logical_date: string | null;
      }[];
      total_entries: number;
    };
    get_assets: {
      assets: {
        name: string;
        uri: string;
        producing_tasks: {
          dag_id: string;
        }[];
        scheduled_dags: {
          dag_id: string;
        }[];
        last_asset_event: {
          timestamp: string | null;
        };
      }[];
      total_entries: number;
    };
    get_callbacks: {
      callbacks: {
        id: string;
        dag_id: string;
        run_id: string;
        map_index: number;
        /** @enum {string} */
        event: "success" | "failure" | "retry" | "skipped" | "sla_miss" | "deadline" | "listener";
        name: string;
        /** @enum {string} */
        state: "pending" | "running" | "success" | "failed";
        tries: number;
        /** Format: date-time */
        created_at: string;
        error: string;
        task_id: string | null;
        end_date: string | null;
      }[];
      total_entries: number;
    };
    get_connections: {
      connections: {
        connection_id: string;
        conn_type: string;
        description: string | null;
        host: string | null;
        login: string | null;
        schema: string | null;
        port: number | null;
        password: string | null;
        extra: string | null;
      }[];
      total_entries: number;
    };
    get_dag_runs: {
      dag_runs: {
        dag_id: string;
        dag_run_id: string;
        /** @enum {string} */
        state: "queued" | "running" | "success" | "failed";
        /** @enum {string} */
        run_type:
          | "scheduled"
          | "manual"
          | "backfill"
          | "asset_triggered"
          | "dataset_triggered"
          | "operator_triggered"
          | "asset_materialization";
        reason: string;
        triggered_by: string;
        /** Format: date-time */
        run_after: string;
        /** Format: date-time */
        queued_at: string;
        conf: Record<string, unknown>;
        dag_versions: {
          id: string;
          dag_id: string;
          version_number: number;
          /** Format: date-time */
          created_at: string;
        }[];
        logical_date: string | null;
        data_interval_start: string | null;
        data_interval_end: string | null;
        start_date: string | null;
        end_date: string | null;
        duration: number | null;
        note: string | null;
        triggering_user_name: string | null;
      }[];
      total_entries: number;
    };
    get_dag_source: {
      dag_id: string;
      version_number: number;
      content: string | null;
    };
    get_dag_summary: {
      dag_id: string;
      display_name: string;
      tags: string[];
      is_paused: boolean;
      is_stale: boolean;
      triggered_by_assets: boolean;
      timezone: string;
      task_count: number;
      description: string | null;
      schedule: string | null;
      timetable_error: {
        cause: string;
        fix: string;
      } | null;
      schedule_hold: {
        cause: string;
        fix: string;
      } | null;
      next_run: {
        /** Format: date-time */
        run_after: string;
        /** Format: date-time */
        data_interval_start: string;
        /** Format: date-time */
        data_interval_end: string;
      } | null;
      version: string;
      file: string;
      dialect: number;
      dialect_is_assumed: boolean;
      owners: string[];
      catchup: boolean;
      max_active_runs: number;
      can_backfill: boolean;
      doc_md: string | null;
      error: string | null;
    };
    get_dependencies: {
      nodes: {
        id: string;
        /** @enum {string} */
        kind: "dag" | "missing_dag" | "asset" | "alias";
        name: string;
        is_paused: boolean;
        state: ("queued" | "running" | "success" | "failed") | null;
      }[];
      edges: {
        from: string;
        to: string;
        /** @enum {string} */
        kind: "sensor" | "trigger" | "marker" | "asset";
      }[];
    };
    get_event_logs: {
      event_logs: {
        event_log_id: number;
        /** Format: date-time */
        when: string;
        event: string;
        owner: string;
        extra: string;
        dag_id: string | null;
        run_id: string | null;
        task_id: string | null;
        map_index: number | null;
      }[];
      total_entries: number;
    };
    get_graph: {
      tasks: {
        task_id: string;
        operator: string;
        upstream: number[];
        is_mapped: boolean;
        /** @enum {string} */
        trigger_rule:
          | "all_success"
          | "all_failed"
          | "all_done"
          | "all_done_min_one_success"
          | "all_done_setup_success"
          | "all_skipped"
          | "one_success"
          | "one_failed"
          | "one_done"
          | "none_failed"
          | "none_failed_min_one_success"
          | "none_skipped"
          | "always";
        owner: string;
        pool: string;
        retries: number;
        group: string | null;
        line: number | null;
      }[];
      groups: {
        id: string;
        label: string;
        is_mapped: boolean;
        parent: string | null;
      }[];
      edge_labels: {
        from: string;
        to: string;
        label: string;
      }[];
    };
    get_grid: {
      runs: {
        run_id: string;
        /** @enum {string} */
        run_type:
          | "scheduled"
          | "manual"
          | "backfill"
          | "asset_triggered"
          | "dataset_triggered"
          | "operator_triggered"
          | "asset_materialization";
        /** @enum {string} */
        state: "queued" | "running" | "success" | "failed";
        /** Format: date-time */
        run_after: string;
        logical_date: string | null;
        data_interval_start: string | null;
        data_interval_end: string | null;
        start_date: string | null;
        end_date: string | null;
        states: string;
      }[];
      total_entries: number;
      task_ids: string[];
      offset: number;
    };
    get_health: {
      metadatabase: {
        /** @enum {string} */
        status: "healthy" | "unhealthy";
      };
      scheduler: {
        /** @enum {string} */
        status: "healthy" | "unhealthy";
        latest_scheduler_heartbeat?: string | null;
      };
      triggerer: {
        /** @enum {string} */
        status: "healthy" | "unhealthy";
        latest_triggerer_heartbeat?: string | null;
      };
      dag_processor: {
        /** @enum {string} */
        status: "healthy" | "unhealthy";
        latest_dag_processor_heartbeat?: string | null;
      };
    };
    get_hitl_details: {
      hitl_details: {
        task_instance: {
          id: string;
          dag_id: string;
          dag_run_id: string;
          task_id: string;
          map_index: number;
          error: string;
          try_number: number;
          max_tries: number;
          pool: string;
          pool_slots: number;
          /** Format: date-time */
          run_after: string;
          rendered_fields: Record<string, unknown>;
          state:
            | (
                | "none"
                | "scheduled"
                | "queued"
                | "running"
                | "restarting"
                | "up_for_retry"
                | "up_for_reschedule"
                | "deferred"
                | "success"
                | "failed"
                | "skipped"
                | "upstream_failed"
                | "removed"
              )
            | null;
          logical_date: string | null;
          start_date: string | null;
          end_date: string | null;
          duration: number | null;
          operator: string | null;
          queue: string | null;
          priority_weight: number | null;
          note: string | null;
          rendered_map_index: string | null;
          dag_version: {
            id: string;
            dag_id: string;
            version_number: number;
            /** Format: date-time */
            created_at: string;
          } | null;
        };
        options: string[];
        subject: string;
        multiple: boolean;
        params: Record<string, unknown>;
        assigned_users: {
          id: string;
          name: string;
        }[];
        /** Format: date-time */
        created_at: string;
        response_received: boolean;
        body: string | null;
        defaults: string[] | null;
        responded_by_user: {
          id: string;
          name: string;
        } | null;
        responded_at: string | null;
        chosen_options: string[] | null;
        params_input: Record<string, unknown> | null;
      }[];
      total_entries: number;
    };
    get_import_errors: {
      import_errors: {
        import_error_id: number;
        /** Format: date-time */
        timestamp: string;
        filename: string;
        stack_trace: string;
        errors: {
          file: string;
          line: number;
          cause: string;
        }[];
      }[];
      total_entries: number;
    };
    get_log_slice: {
      text: string;
      offset: number;
      next_offset: number;
      size: number;
      is_finished: boolean;
    };
    get_mapped_task_instance: {
      id: string;
      dag_id: string;
      dag_run_id: string;
      task_id: string;
      map_index: number;
      error: string;
      try_number: number;
      max_tries: number;
      pool: string;
      pool_slots: number;
      /** Format: date-time */
      run_after: string;
      rendered_fields: Record<string, unknown>;
      state:
        | (
            | "none"
            | "scheduled"
            | "queued"
            | "running"
            | "restarting"
            | "up_for_retry"
            | "up_for_reschedule"
            | "deferred"
            | "success"
            | "failed"
            | "skipped"
            | "upstream_failed"
            | "removed"
          )
        | null;
      logical_date: string | null;
      start_date: string | null;
      end_date: string | null;
      duration: number | null;
      operator: string | null;
      queue: string | null;
      priority_weight: number | null;
      note: string | null;
      rendered_map_index: string | null;
      dag_version: {
        id: string;
        dag_id: string;
        version_number: number;
        /** Format: date-time */
        created_at: string;
      } | null;
    };
    get_overview: {
      dags: {
        dag_id: string;
        display_name: string;
        tags: string[];
        is_paused: boolean;
        is_stale: boolean;
        triggered_by_assets: boolean;
        timezone: string;
        task_count: number;
        description: string | null;
        schedule: string | null;
        timetable_error: {
          cause: string;
          fix: string;
        } | null;
        schedule_hold: {
          cause: string;
          fix: string;
        } | null;
        next_run: {
          /** Format: date-time */
          run_after: string;
          /** Format: date-time */
          data_interval_start: string;
          /** Format: date-time */
          data_interval_end: string;
        } | null;
        runs: {
          run_id: string;
          /** @enum {string} */
          run_type:
            | "scheduled"
            | "manual"
            | "backfill"
            | "asset_triggered"
            | "dataset_triggered"
            | "operator_triggered"
            | "asset_materialization";
          /** @enum {string} */
          state: "queued" | "running" | "success" | "failed";
          /** Format: date-time */
          run_after: string;
          logical_date: string | null;
          data_interval_start: string | null;
          data_interval_end: string | null;
          start_date: string | null;
          end_date: string | null;
        }[];
      }[];
      total_entries: number;
      counts: {
        all: number;
        failed: number;
        running: number;
        paused: number;
      };
      tags: string[];
    };
    get_pools: {
      pools: {
        name: string;
        slots: number;
        include_deferred: boolean;
        occupied_slots: number;
        running_slots: number;
        scheduled_slots: number;
        deferred_slots: number;
        open_slots: number;
        description: string | null;
      }[];
      total_entries: number;
    };
    get_session: {
      username: string;
      /** @enum {string} */
      role: "Admin" | "Op" | "User" | "Viewer";
      csrf_token: string;
      /** Format: date-time */
      expires_at: string;
      timezone: string;
      version: string;
    };
    get_timeline: {
      run: {
        run_id: string;
        /** @enum {string} */
        run_type:
          | "scheduled"
          | "manual"
          | "backfill"
          | "asset_triggered"
          | "dataset_triggered"
          | "operator_triggered"
          | "asset_materialization";
        /** @enum {string} */
        state: "queued" | "running" | "success" | "failed";
        /** Format: date-time */
        run_after: string;
        logical_date: string | null;
        data_interval_start: string | null;
        data_interval_end: string | null;
        start_date: string | null;
        end_date: string | null;
      };
      instances: {
        task_id: string;
        map_index: number;
        /** @enum {string} */
        state:
          | "none"
          | "scheduled"
          | "queued"
          | "running"
          | "restarting"
          | "up_for_retry"
          | "up_for_reschedule"
          | "deferred"
          | "success"
          | "failed"
          | "skipped"
          | "upstream_failed"
          | "removed";
        try_number: number;
        start_date: string | null;
        end_date: string | null;
      }[];
      past_tries: {
        task_id: string;
        map_index: number;
        /** @enum {string} */
        state:
          | "none"
          | "scheduled"
          | "queued"
          | "running"
          | "restarting"
          | "up_for_retry"
          | "up_for_reschedule"
          | "deferred"
          | "success"
          | "failed"
          | "skipped"
          | "upstream_failed"
          | "removed";
        try_number: number;
        start_date: string | null;
        end_date: string | null;
      }[];
    };
    get_users: {
      users: {
        username: string;
        /** @enum {string} */
        role: "Admin" | "Op" | "User" | "Viewer";
        /** Format: date-time */
        created_at: string;
        first_name: string;
        last_name: string;
        email: string;
      }[];
      total_entries: number;
    };
    get_variables: {
      variables: {
        key: string;
        value: string;
        is_encrypted: boolean;
        description: string | null;
      }[];
      total_entries: number;
    };
    get_xcom_entries: {
      xcom_entries: {
        key: string;
        /** Format: date-time */
        timestamp: string;
        dag_id: string;
        run_id: string;
        task_id: string;
        map_index: number;
      }[];
      total_entries: number;
    };
    list_backfills: {
      backfills: {
        id: number;
        /** Format: date-time */
        from_date: string;
        /** Format: date-time */
        to_date: string;
        is_paused: boolean;
        /** @enum {string} */
        reprocess_behavior: "none" | "failed" | "completed";
        max_active_runs: number;
        /** Format: date-time */
        created_at: string;
        completed_at: string | null;
      }[];
      total_entries: number;
    };
    list_findings: {
      findings: {
        /** @enum {string} */
        code:
          | "import-error"
          | "duplicate-dag-id"
          | "unknown-external-dag"
          | "unknown-external-task"
          | "schedule-mismatch"
          | "first-run-deadlock"
          | "cross-dag-cycle"
          | "join-skipped"
          | "short-circuit-overrides-rule"
          | "unknown-xcom-task"
          | "xcom-not-upstream"
          | "unknown-xcom-key"
          | "undefined-template-name"
          | "unused-default-arg"
          | "callback-signature"
          | "pool-too-small"
          | "moving-start-date"
          | "ambiguous-dialect"
          | "unimported-history"
          | "unsupported-feature";
        /** @enum {string} */
        severity: "error" | "warning";
        file: string;
        line: number;
        message: string;
        fix: string;
        dag_id: string | null;
        task_id: string | null;
      }[];
      total_entries: number;
    };
    why: {
      summary: string;
      deadlock: boolean;
      chain: {
        dag_id: string;
        map_index: number;
        text: string;
        run_id: string | null;
        task_id: string | null;
        state:
          | (
              | "none"
              | "scheduled"
              | "queued"
              | "running"
              | "restarting"
              | "up_for_retry"
              | "up_for_reschedule"
              | "deferred"
              | "success"
              | "failed"
              | "skipped"
              | "upstream_failed"
              | "removed"
            )
          | null;
      }[];
      log: string[];
      notes: string[];
      commands: string[];
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
