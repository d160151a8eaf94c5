import dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export interface Sketch {
  /** One with no size is a frame around those that name it as their parent. */
  nodes: { id: string; parent?: string; size?: Size }[];
  edges: { from: string; to: string; label?: string; dashed?: boolean }[];
}

export interface Drawing extends Size {
  downwards: boolean;
  boxes: Map<string, Box>;
  lines: (Sketch["edges"][number] & { points: Point[]; middle: Point })[];
}

/** Lays a graph out from left to right, or from top to bottom. */
export function layOut({ nodes, edges }: Sketch, downwards = false): Drawing {
  const graph = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  const hasFrames = nodes.some((node) => !node.size);
  // A frame's margin must hold its title. It is ranksep along the flow, and half of nodesep and edgesep across it.
  graph.setGraph({
    rankdir: downwards ? "TB" : "LR",
    nodesep: 16,
    edgesep: hasFrames && !downwards ? 40 : 14,
    ranksep: hasFrames ? (downwards ? 18 : 24) : downwards ? 40 : 56,
    ranker: nodes.length > 200 ? "tight-tree" : "network-simplex",
  });
  // Dagre keys plain objects by id, so it gets numbers in place of names that users chose.
  const names = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  const name = (id: string) => names.get(id) ?? "";
  for (const node of nodes) graph.setNode(name(node.id), { ...node.size });
  for (const node of nodes) if (node.parent) graph.setParent(name(node.id), name(node.parent));
  edges.forEach(({ from, to, label }, index) => {
    graph.setEdge(
      name(from),
      name(to),
      label ? { width: label.length * 6.5 + 12, height: 18, labelpos: "c" } : {},
      `e${index}`,
    );
  });
  dagre.layout(graph);

  const boxes = new Map(
    nodes.map(({ id }) => {
      const { x, y, width, height } = graph.node(name(id)) as Box;
      return [id, { x: x - width / 2, y: y - height / 2, width, height }];
    }),
  );
  const side = (id: string, towards: Point): Point => {
    const { x, y, width, height } = boxes.get(id) ?? { ...towards, width: 0, height: 0 };
    if (downwards) return { x: x + width / 2, y: towards.y > y + height / 2 ? y + height : y };
    return { x: towards.x > x + width / 2 ? x + width : x, y: y + height / 2 };
  };
  const lines = edges.map((edge, index) => {
    const route = graph.edge(name(edge.from), name(edge.to), `e${index}`) as Partial<Point> & { points: Point[] };
    const bends = route.points.slice(1, -1);
    const [first = { x: 0, y: 0 }, last = first] = [bends[0], bends.at(-1)];
    const points = [side(edge.from, first), ...(bends.length === 1 && !edge.label ? [] : bends), side(edge.to, last)];
    return { ...edge, points, middle: { x: route.x ?? first.x, y: route.y ?? first.y } };
  });
  const { width = 0, height = 0 } = graph.graph() as Partial<Size>;
  return { width, height, downwards, boxes, lines };
}
