import { BookOpen } from "lucide-react";
import type { Dag } from "../api/types";
import { Empty, Facts } from "../components/Basics";
import { Markdown } from "../components/Markdown";

export function About({ dag }: { dag: Dag }) {
  return (
    <div className="page">
      <div className="about">
        <div className="card padded">
          {dag.doc_md ? (
            <Markdown text={dag.doc_md} />
          ) : (
            <Empty icon={BookOpen} title="No documentation">
              <p>
                Give the DAG a <code>doc_md</code>, and it is shown here.
              </p>
            </Empty>
          )}
        </div>
        <div className="card padded">
          <Facts
            of={{
              Id: <code>{dag.dag_id}</code>,
              Description: Boolean(dag.description) && dag.description,
              File: <code>{dag.file}</code>,
              Owners: dag.owners.join(", "),
              "Time zone": dag.timezone,
              "Catches up": dag.catchup ? "yes" : "no",
              "Runs at once": dag.max_active_runs,
              Dialect: `Airflow ${dag.dialect}${dag.dialect_is_assumed ? " (assumed)" : ""}`,
              Version: <code>{dag.version.slice(0, 12)}</code>,
            }}
          />
        </div>
      </div>
    </div>
  );
}
