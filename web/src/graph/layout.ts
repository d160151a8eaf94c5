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

/** The middle of the side of a box that faces a point. */
function sideOf(box: Box | undefined, towards: Point, downwards: boolean): Point {
  const { x, y, width, height } = box ?? { ...towards, width: 0, height: 0 };
  if (downwards) return { x: x + width / 2, y: towards.y > y + height / 2 ? y + height : y };
  return { x: towards.x > x + width / 2 ? x + width : x, y: y + height / 2 };
}

/** Each node's longest path from a root. */
function ranksOf({ nodes, edges }: Sketch): Map<string, number> {
  const unmet = new Map(nodes.map(({ id }) => [id, 0]));
  const below = new Map(nodes.map(({ id }) => [id, [] as string[]]));
  for (const { from, to } of edges) {
    unmet.set(to, (unmet.get(to) ?? 0) + 1);
    below.get(from)?.push(to);
  }
  const ranks = new Map(nodes.filter(({ id }) => unmet.get(id) === 0).map(({ id }) => [id, 0]));
  for (const [id, rank] of ranks) {
    for (const to of below.get(id) ?? []) {
      unmet.set(to, (unmet.get(to) ?? 0) - 1);
      if (unmet.get(to) === 0) ranks.set(to, rank + 1);
    }
  }
  return ranks;
}

/** A table with a line for each rank, and no frames. */
function layOutPlainly({ nodes, edges }: Sketch, ranks: Map<string, number>, downwards: boolean): Drawing {
  const step = {
    x: nodes.reduce((most, { size }) => Math.max(most, size?.width ?? 0), 0) + (downwards ? 16 : 56),
    y: downwards ? 96 : 64,
  };
  const filled: number[] = [];
  const drawing: Drawing = { width: 0, height: 0, downwards, boxes: new Map(), lines: [] };
  for (const { id, size } of nodes) {
    if (!size) continue;
    const rank = ranks.get(id) ?? 0;
    const place = filled[rank] ?? 0;
    filled[rank] = place + 1;
    const [x, y] = downwards ? [place * step.x, rank * step.y] : [rank * step.x, place * step.y];
    drawing.boxes.set(id, { x, y, ...size });
    drawing.width = Math.max(drawing.width, x + size.width);
    drawing.height = Math.max(drawing.height, y + size.height);
  }
  drawing.lines = edges.map((edge) => {
    const start = sideOf(drawing.boxes.get(edge.from), { x: Infinity, y: Infinity }, downwards);
    const end = sideOf(drawing.boxes.get(edge.to), start, downwards);
    return { ...edge, points: [start, end], middle: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 } };
  });
  return drawing;
}

/** Lays a graph out from left to right, or from top to bottom. */
export function layOut(sketch: Sketch, downwards = false): Drawing {
  const ranks = ranksOf(sketch);
  // Dagre recurses along paths, which overflows a worker's stack, and makes a node for each rank that an edge crosses.
  const crossed = sketch.edges.reduce((sum, { from, to }) => sum + (ranks.get(to) ?? 0) - (ranks.get(from) ?? 0), 0);
  const isHuge = crossed > 5000 || [...ranks.values()].some((rank) => rank > 150);
  return isHuge ? layOutPlainly(sketch, ranks, downwards) : layOutWithDagre(sketch, downwards);
}

function layOutWithDagre({ nodes, edges }: Sketch, downwards: boolean): Drawing {
  const graph = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  const hasFrames = nodes.some((node) => !node.size);
  // A frame's margin must hold its title. It is half of ranksep along the flow, and of nodesep and edgesep across it.
  graph.setGraph({
    rankdir: downwards ? "TB" : "LR",
    nodesep: 16,
    edgesep: hasFrames && !downwards ? 40 : 14,
    ranksep: hasFrames && !downwards ? 26 : 48,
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

  const { width = 0, height = 0 } = graph.graph() as Partial<Size>;
  // Dagre puts siblings in the reverse of the order that the file and the grid have.
  const mirrored = ({ x, y }: Point) => (downwards ? { x: width - x, y } : { x, y: height - y });
  const boxes = new Map(
    nodes.map(({ id, size }) => {
      const box = graph.node(name(id)) as Box;
      const { x, y } = mirrored(box);
      // A frame's spare room goes to its title.
      const lift = size || downwards ? 0 : 12;
      return [id, { x: x - box.width / 2, y: y - box.height / 2 - lift, width: box.width, height: box.height }];
    }),
  );
  const side = (id: string, towards: Point) => sideOf(boxes.get(id), towards, downwards);
  const lines = edges.map((edge, index) => {
    const route = graph.edge(name(edge.from), name(edge.to), `e${index}`) as Partial<Point> & { points: Point[] };
    const bends = route.points.slice(1, -1).map(mirrored);
    const [first = { x: 0, y: 0 }, last = first] = [bends[0], bends.at(-1)];
    const points = [side(edge.from, first), ...(bends.length === 1 && !edge.label ? [] : bends), side(edge.to, last)];
    return { ...edge, points, middle: edge.label ? mirrored(route as Point) : first };
  });
  return { width, height, downwards, boxes, lines };
}
