import { Box, CircleHelp, Network } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { useGet } from "../api/queries";
import type { Dependencies } from "../api/types";
import { Empty, Loaded, Page, UrlSearch } from "../components/Basics";
import { StateMark } from "../components/State";
import { Canvas } from "../graph/Canvas";
import { nodeSize } from "../graph/sketch";
import { includesFolded } from "../lib/text";
import { dagUrl, useUrlQuery, withQuery } from "../lib/urls";

const edgeLabels = { sensor: "sensor", trigger: "trigger", marker: "clears", asset: undefined };

/** The nodes that match, and everything that leads to them or follows from them. */
function around({ nodes, edges }: Dependencies, search: string): Dependencies {
  const matching = nodes.filter(({ name }) => includesFolded(name, search)).map(({ id }) => id);
  const reached = (near: "from" | "to", far: "from" | "to") => {
    const found = new Set(matching);
    for (const id of found) for (const edge of edges) if (edge[near] === id) found.add(edge[far]);
    return [...found];
  };
  const kept = new Set([...reached("from", "to"), ...reached("to", "from")]);
  return {
    nodes: nodes.filter(({ id }) => kept.has(id)),
    edges: edges.filter(({ from, to }) => kept.has(from) && kept.has(to)),
  };
}

function Node({ node: { kind, name, state, is_paused } }: { node: Dependencies["nodes"][number] }) {
  const title = (
    <span className="node-title" title={name}>
      {kind === "dag" ? <StateMark state={state ?? "none"} /> : kind === "missing_dag" ? <CircleHelp /> : <Box />}
      <span className="clip">{name}</span>
    </span>
  );
  if (kind === "missing_dag") {
    return (
      <div className="node" data-state="failed">
        {title}
        <span className="sub fault">no such DAG</span>
      </div>
    );
  }
  return kind === "dag" ? (
    <Link className="node" data-state={state} href={dagUrl({ dag_id: name })}>
      {title}
      <span className="sub">{is_paused ? "paused" : (state ?? "never run")}</span>
    </Link>
  ) : (
    <Link className="node asset" href={withQuery("/assets", { q: kind === "asset" ? name : null })}>
      {title}
      <span className="sub">{kind}</span>
    </Link>
  );
}

function Drawn({ all, search }: { all: Dependencies; search: string }) {
  const { nodes, edges } = useMemo(() => (search ? around(all, search) : all), [all, search]);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  if (nodes.length === 0) {
    return (
      <Empty icon={Network} title={search ? "Nothing matches" : "No DAG depends on another"}>
        <p>A DAG appears here when it waits for another with a sensor, triggers one, or updates or follows an asset.</p>
      </Empty>
    );
  }
  const sketch = {
    nodes: nodes.map(({ id, name }) => ({ id, size: nodeSize(name) })),
    edges: edges.map(({ from, to, kind }) => ({
      from,
      to,
      label: edgeLabels[kind],
      dashed: kind === "sensor" || kind === "marker",
    })),
  };
  return (
    <Canvas label="DAGs and what joins them" sketch={sketch} chosen={nodes.find(({ name }) => name === search)?.id}>
      {(id) => {
        const node = byId.get(id);
        return node && <Node node={node} />;
      }}
    </Canvas>
  );
}

export function DependencyMap() {
  const search = useUrlQuery().get("q") ?? "";
  const graph = useGet<Dependencies>("etesian/dependencies", { on: ["run", "dag", "file", "asset"] });
  return (
    <Page
      title="Dependencies"
      lead="Sensors, triggers and assets between DAGs. Work flows along the arrows."
      actions={<UrlSearch label="Find a DAG or asset" />}
      fills
    >
      <div className="card fills">
        <Loaded query={graph}>{(all) => <Drawn all={all} search={search} />}</Loaded>
      </div>
    </Page>
  );
}
