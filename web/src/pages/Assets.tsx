import { Boxes } from "lucide-react";
import { Link } from "wouter";
import type { Asset } from "../api/types";
import { ListPage } from "../components/ListPage";
import { Ago, Nothing } from "../components/Time";
import { dagUrl, withQuery } from "../lib/urls";

function DagLinks({ uses }: { uses: { dag_id: string }[] }) {
  if (uses.length === 0) return <Nothing />;
  return (
    <div className="row wrap">
      {[...new Set(uses.map(({ dag_id }) => dag_id))].map((dag_id) => (
        <Link key={dag_id} href={dagUrl({ dag_id })}>
          {dag_id}
        </Link>
      ))}
    </div>
  );
}

const nameOf = ({ name, uri }: Asset) => (
  <>
    <Link className="name" href={withQuery("/dependencies", { q: name })}>
      {name}
    </Link>
    {uri !== name && <div className="sub mono">{uri}</div>}
  </>
);

export const Assets = () => (
  <ListPage<"assets", Asset>
    title="Assets"
    lead="Data that tasks update, and the DAGs that an update starts."
    route="assets"
    order="name"
    member="assets"
    searchBy="name_pattern"
    on={["asset", "dag"]}
    keyOf={({ name, uri }) => `${name} ${uri}`}
    columns={[
      { title: "Asset", cell: nameOf },
      { title: "Updated by", cell: (asset) => <DagLinks uses={asset.producing_tasks} /> },
      { title: "Starts", cell: (asset) => <DagLinks uses={asset.scheduled_dags} /> },
      {
        title: "Last update",
        kind: "fit",
        cell: ({ last_asset_event: event }) => (event.timestamp ? <Ago at={event.timestamp} /> : <Nothing />),
      },
    ]}
    icon={Boxes}
    empty={
      <>
        Name an <code>Asset</code> in a task's <code>outlets</code>, and schedule another DAG on it.
      </>
    }
  />
);
