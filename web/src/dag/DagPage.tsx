import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { BackfillButton } from "../actions/Backfill";
import { TriggerButton } from "../actions/Trigger";
import { ApiError } from "../api/client";
import { dagQuery, structureQuery, useFindings } from "../api/queries";
import type { Dag, Structure } from "../api/types";
import { Alert, Empty, Facts, Loaded, Tabs } from "../components/Basics";
import { Period } from "../components/Time";
import { useTitle } from "../lib/preferences";
import { type Branch, treeOf } from "../lib/tree";
import { path, useUrlQuery } from "../lib/urls";
import { DagFindings } from "../pages/Problems";
import { Panel } from "../panel/Panel";
import { About } from "./About";
import { Backfills } from "./Backfills";
import { Gantt } from "./Gantt";
import { Grid, gridQuery } from "./Grid";
import { Runs } from "./Runs";
import { Source } from "./Source";
import { NextRun, PauseSwitch, Schedule, TagLinks } from "./Summary";
import { TaskGraph } from "./TaskGraph";

/** What the grid, the graph and the Gantt chart share. */
export interface ViewProps {
  dag: Dag;
  structure: Structure;
  tree: Branch[];
  closed: ReadonlySet<string>;
  setClosed: (groups: ReadonlySet<string>) => void;
}

const views = {
  grid: "Grid",
  graph: "Graph",
  gantt: "Gantt",
  runs: "Runs",
  backfills: "Backfills",
  code: "Code",
  findings: "Findings",
  about: "About",
};

function Head({ dag, view }: { dag: Dag; view: string }) {
  const url = useUrlQuery();
  const findings = useFindings(dag.dag_id).data?.findings ?? [];
  const tabs = Object.entries(views).map(([name, label]) => ({
    label,
    href: url.link({ page: null, line: null, state: null }, path`/dags/${dag.dag_id}/${name}`),
    current: name === view,
    count: name === "findings" && findings.length > 0 ? findings.length : undefined,
    alarm: findings.some(({ severity }) => severity === "error"),
  }));
  const next = dag.is_paused ? null : dag.next_run;
  return (
    <header className="dag-head">
      <div className="row wrap">
        <Link href="/" className="crumb">
          DAGs
        </Link>
        <h1>{dag.display_name}</h1>
        <PauseSwitch dag={dag} />
        <TagLinks tags={dag.tags} />
        <span className="spacer" />
        <BackfillButton dag={dag} />
        <TriggerButton dag={dag} tone="primary" />
      </div>
      <Facts
        of={{
          Schedule: <Schedule dag={dag} />,
          Status: dag.is_paused && "paused",
          "Next run starts": next && <NextRun dag={dag} />,
          "and covers": next && next.data_interval_start !== next.data_interval_end && <Period of={next} />,
          Tasks: dag.task_count,
        }}
      />
      {dag.is_stale && (
        <Alert>
          {dag.error
            ? `Its file doesn't load, so nothing starts: ${dag.error}. `
            : `${dag.file} no longer defines this DAG.`}
          {dag.error && <Link href="/problems">See the error</Link>}
        </Alert>
      )}
      {dag.schedule_hold && (
        <Alert>
          <div>{dag.schedule_hold.cause}.</div>
          <div>
            To settle it,{" "}
            {dag.schedule_hold.fix
              .split("`")
              .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
            .
          </div>
        </Alert>
      )}
      {dag.timetable_error && <Alert>No run can be scheduled: {dag.timetable_error.cause}</Alert>}
      <Tabs label="Views" tabs={tabs} />
    </header>
  );
}

function View({ view, ...props }: ViewProps & { view: string }) {
  const { dag } = props;
  const line = useUrlQuery().integer("line");
  switch (view) {
    case "grid":
      return <Grid {...props} />;
    case "graph":
      return <TaskGraph {...props} />;
    case "gantt":
      return <Gantt {...props} />;
    case "runs":
      return <Runs dagId={dag.dag_id} />;
    case "backfills":
      return <Backfills dag={dag} />;
    case "code":
      return <Source dag={dag} line={line} />;
    case "findings":
      return (
        <div className="page">
          <DagFindings dagId={dag.dag_id} />
        </div>
      );
    case "about":
      return <About dag={dag} />;
    default:
      return <Empty icon={Compass} title="A DAG has no such view" />;
  }
}

function Body({ dag, structure, view }: { dag: Dag; structure: Structure; view: string }) {
  const tree = useMemo(() => treeOf(structure), [structure]);
  const [closed, setClosed] = useState<ReadonlySet<string>>(
    () => new Set(structure.tasks.length > 60 ? structure.groups.map(({ id }) => id) : []),
  );
  return (
    <div className="dag-body">
      <section className="dag-view">
        <View {...{ view, dag, structure, tree, closed, setClosed }} />
      </section>
      {["grid", "graph", "gantt", "runs"].includes(view) && <Panel dag={dag} structure={structure} />}
    </div>
  );
}

export function DagPage({ dagId, view }: { dagId: string; view: string }) {
  useTitle(dagId);
  const summary = useQuery(dagQuery(dagId));
  const tasks = useQuery(structureQuery(dagId));
  // Asked for beside those two, and not after them.
  useQuery({ ...gridQuery(dagId, useUrlQuery()), enabled: view === "grid" });
  if (summary.error instanceof ApiError && summary.error.status === 404) {
    return (
      <Empty icon={Compass} title={`There is no DAG ${dagId}`}>
        <p>
          Its file may have <Link href="/problems">failed to load</Link>. <Link href="/">Go to the DAGs</Link>
        </p>
      </Empty>
    );
  }
  return (
    <div className="dag-page">
      <Loaded query={summary}>
        {(dag) => (
          <>
            <Head dag={dag} view={view} />
            <Loaded query={tasks}>{(structure) => <Body dag={dag} structure={structure} view={view} />}</Loaded>
          </>
        )}
      </Loaded>
    </div>
  );
}
