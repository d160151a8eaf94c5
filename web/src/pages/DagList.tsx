import { FolderOpen, SearchX } from "lucide-react";
import { Link } from "wouter";
import { TriggerButton } from "../actions/Trigger";
import { useFindings, useGet } from "../api/queries";
import type { Overview } from "../api/types";
import { Alert, Empty, Loaded, Page, Pager, Tabs, UrlSearch, usePaging } from "../components/Basics";
import { StateBadge, StateMark } from "../components/State";
import { type Column, Table } from "../components/Table";
import { Ago, Elapsed } from "../components/Time";
import { NextRun, PauseSwitch, Schedule, TagLinks } from "../dag/Summary";
import { counted } from "../lib/text";
import { dagUrl, useUrlQuery, withQuery } from "../lib/urls";
import { useProblems } from "./Problems";

type Row = Overview["dags"][number];

function RecentRuns({ dag }: { dag: Row }) {
  const runs = dag.runs.toReversed();
  return (
    <div className="recent">
      {runs.map(({ run_id, state }) => (
        <Link key={run_id} href={dagUrl({ dag_id: dag.dag_id, run_id })} title={`${run_id}: ${state}`} tabIndex={-1}>
          <StateMark state={state} />
        </Link>
      ))}
    </div>
  );
}

function LatestRun({ dag: { dag_id, runs } }: { dag: Row }) {
  const run = runs[0];
  if (!run) return <span className="faint">never run</span>;
  return (
    <Link className="plain" href={dagUrl({ dag_id, run_id: run.run_id })}>
      <StateBadge state={run.state} />
      {run.start_date && (
        <div className="sub">
          <Ago at={run.start_date} /> · <Elapsed span={run} />
        </div>
      )}
    </Link>
  );
}

function Name({ dag }: { dag: Row }) {
  const findings = useFindings().data?.findings.filter(({ dag_id }) => dag_id === dag.dag_id) ?? [];
  return (
    <>
      <div className="row wrap">
        <Link className="name" href={dagUrl(dag)}>
          {dag.display_name}
        </Link>
        <TagLinks tags={dag.tags} />
        {findings.length > 0 && (
          <Link
            className={`chip ${findings.some(({ severity }) => severity === "error") ? "bad" : "warn"}`}
            href={dagUrl(dag, "findings")}
          >
            {counted(findings.length, "finding")}
          </Link>
        )}
        {dag.is_stale && (
          <Link className="chip bad" href="/problems">
            its file doesn't load
          </Link>
        )}
      </div>
      <div className="sub clip">{[counted(dag.task_count, "task"), dag.description].filter(Boolean).join(" · ")}</div>
    </>
  );
}

const columns: Column<Row>[] = [
  { title: "Active", kind: "tools", cell: (dag) => <PauseSwitch dag={dag} /> },
  { title: "DAG", kind: "wide", cell: (dag) => <Name dag={dag} /> },
  { title: "Schedule", kind: "fit", cell: (dag) => <Schedule dag={dag} /> },
  { title: "Recent runs", kind: "fit", cell: (dag) => <RecentRuns dag={dag} /> },
  { title: "Latest run", kind: "fit", cell: (dag) => <LatestRun dag={dag} /> },
  { title: "Next run starts", kind: "fit", cell: (dag) => <NextRun dag={dag} /> },
  { title: "Actions", kind: "tools", cell: (dag) => <TriggerButton dag={dag} tone="icon" /> },
];

function ProblemsAlert() {
  const { summary, tone } = useProblems();
  if (!summary) return null;
  return (
    <Alert tone={tone}>
      {summary}. <Link href="/problems">See the problems</Link>
    </Alert>
  );
}

const statuses = { all: "All", failed: "Failed", running: "Running", paused: "Paused" } as const;

export function DagList() {
  const url = useUrlQuery();
  const [search, tag, status] = [url.get("q"), url.get("tag"), url.get("status")];
  const route = withQuery("etesian/overview", { search, tag, status, ...usePaging() });
  const overview = useGet<Overview>(route, { on: ["run", "dag", "file"] }, { smooth: true });
  const tabs = (Object.keys(statuses) as (keyof typeof statuses)[]).map((name) => ({
    label: statuses[name],
    href: url.link({ status: name === "all" ? null : name, page: null }),
    current: name === (status ?? "all"),
    count: overview.data?.counts[name],
    alarm: name === "failed" && Boolean(overview.data?.counts.failed),
  }));
  const empty =
    (search ?? tag ?? status) ? (
      <Empty icon={SearchX} title="No DAG matches">
        <Link href="/">Show all DAGs</Link>
      </Empty>
    ) : (
      <Empty icon={FolderOpen} title="No DAGs yet">
        <p>Save a DAG file in the dags folder, and it appears here. This prints where that folder is:</p>
        <code>etesian config get-value core dags_folder</code>
      </Empty>
    );

  return (
    <Page title="DAGs">
      <ProblemsAlert />
      <div className="row wrap">
        <UrlSearch label="Search DAGs" />
        <select
          aria-label="Tag"
          value={tag ?? ""}
          onChange={(event) => url.go({ tag: event.target.value, page: null })}
        >
          <option value="">All tags</option>
          {overview.data?.tags.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <span className="spacer" />
        <Tabs label="Status" look="segments" tabs={tabs} />
      </div>
      <Loaded query={overview}>
        {({ dags, total_entries }) => (
          <>
            <Table rows={dags} columns={columns} keyOf={(dag) => dag.dag_id} empty={empty} />
            <Pager total={total_entries} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
