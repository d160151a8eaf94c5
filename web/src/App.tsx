import { Compass } from "lucide-react";
import { useLayoutEffect } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { useSession } from "./api/queries";
import { Empty, Loaded, Page } from "./components/Basics";
import { Boundary } from "./components/Boundary";
import { DagPage } from "./dag/DagPage";
import { useTheme } from "./lib/preferences";
import { dagUrl, useUrlQuery } from "./lib/urls";
import { Approvals } from "./pages/Approvals";
import { Assets } from "./pages/Assets";
import { Audit } from "./pages/Audit";
import { Connections } from "./pages/Connections";
import { DagList } from "./pages/DagList";
import { DependencyMap } from "./pages/DependencyMap";
import { Pools } from "./pages/Pools";
import { Problems } from "./pages/Problems";
import { SignIn } from "./pages/SignIn";
import { Users } from "./pages/Users";
import { Variables } from "./pages/Variables";
import { Shell } from "./Shell";

/** Airflow's address of a run or task, which `ti.log_url` and alerts give. */
function AirflowAddress({ parts }: { parts: Record<string, string | undefined> }) {
  const url = useUrlQuery();
  const { dag = "", run = "", task, index } = parts;
  // The router has undone every escape but those of reserved characters.
  const run_id = run.replace(/%(2[346bcf]|3[abdf]|40)/gi, decodeURIComponent);
  const place = { dag_id: dag, run_id, task_id: task, map_index: Number(index ?? url.integer("map_index") ?? -1) };
  return <Redirect replace to={dagUrl(place, "grid", { try: url.get("try_number") })} />;
}

const airflowAddresses = [
  "/dags/:dag/runs/:run",
  "/dags/:dag/runs/:run/tasks/:task/mapped/:index/:tab?",
  "/dags/:dag/runs/:run/tasks/:task/:tab?",
];

function Pages() {
  return (
    <Switch>
      <Route path="/" component={DagList} />
      <Route path="/dags/:dagId/:view?">
        {({ dagId, view }) => <DagPage key={dagId} dagId={dagId} view={view ?? "grid"} />}
      </Route>
      {airflowAddresses.map((path) => (
        <Route key={path} path={path}>
          {(parts) => <AirflowAddress parts={parts} />}
        </Route>
      ))}
      <Route path="/dependencies" component={DependencyMap} />
      <Route path="/assets" component={Assets} />
      <Route path="/approvals" component={Approvals} />
      <Route path="/problems" component={Problems} />
      <Route path="/variables" component={Variables} />
      <Route path="/connections" component={Connections} />
      <Route path="/pools" component={Pools} />
      <Route path="/users" component={Users} />
      <Route path="/audit" component={Audit} />
      <Route path={/^\/(login|dags|home)$/}>
        <Redirect replace to="/" />
      </Route>
      <Route>
        <Page title="Not found">
          <Empty icon={Compass} title="There is no page at this address">
            <Link href="/">Go to the DAGs</Link>
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}

export function App() {
  const [theme] = useTheme();
  const [location] = useLocation();
  const session = useSession();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  // Signing in happens at the address that was asked for, so a link from an alert leads where it should.
  if (session.data === undefined) return <Loaded query={session}>{() => null}</Loaded>;
  if (session.data === null) return <SignIn />;
  return (
    <Shell session={session.data}>
      <Boundary resetBy={location}>
        <Pages />
      </Boundary>
    </Shell>
  );
}
