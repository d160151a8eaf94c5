import { ArrowDown, ArrowRight, Maximize, Minus, Plus } from "lucide-react";
import {
  type FocusEvent,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useEffect,
  useMemo,
  useState,
} from "react";
import { Alert, IconButton, Spinner } from "../components/Basics";
import { useFlow } from "../lib/preferences";
import { classes } from "../lib/text";
import { basePath } from "../lib/urls";
import { useViewport } from "../lib/viewport";
import type { Box, Drawing, Point, Size, Sketch } from "./layout";

/** The drawing of a sketch; the last one stays until the next is ready. */
function useDrawing(sketch: Sketch, downwards: boolean) {
  const [result, setResult] = useState<{ drawing?: Drawing; failure?: string }>({});
  const text = useMemo(() => JSON.stringify([sketch, downwards]), [sketch, downwards]);
  useEffect(() => {
    const worker = new Worker(`${basePath}/static/layout.js`);
    worker.onmessage = ({ data }: MessageEvent<Drawing>) => setResult({ drawing: data });
    worker.onerror = ({ message }) => setResult({ failure: message });
    worker.postMessage(JSON.parse(text));
    return () => worker.terminate();
  }, [text]);
  return result;
}

const curve = (points: Point[], downwards: boolean) =>
  points
    .map(({ x, y }, at) => {
      const before = points[at - 1];
      if (!before) return `M${x} ${y}`;
      const [midX, midY] = [(before.x + x) / 2, (before.y + y) / 2];
      return `C${(downwards ? [before.x, midY, x, midY] : [midX, before.y, midX, y]).join(" ")} ${x} ${y}`;
    })
    .join("");

type Camera = Point & { scale: number };
const margin = 28;

/** Centres the drawing, or else starts at its first node or at `focus`, if it would take less than `least` to fit. */
function fitted(drawing: Drawing, view: Size, least: number, focus?: Box): Camera {
  const room = Math.min((view.width - 2 * margin) / drawing.width, (view.height - 2 * margin) / drawing.height);
  const scale = Math.min(1, Math.max(room, least));
  const axis = drawing.downwards ? "y" : "x";
  const first = [...drawing.boxes.values()].reduce((best, box) => (box[axis] < best[axis] ? box : best));
  const { x, y, width, height } = focus ?? first;
  const along = (whole: number, seen: number, centre: number) =>
    whole * scale <= seen - margin
      ? (seen - whole * scale) / 2
      : Math.max(Math.min(margin, seen / 2 - centre * scale), seen - margin - whole * scale);
  return {
    x: along(drawing.width, view.width, x + width / 2),
    y: along(drawing.height, view.height, y + height / 2),
    scale,
  };
}

interface Props {
  label: string;
  sketch: Sketch;
  /** The node whose edges stand out, and which is kept in view. */
  chosen?: string;
  children: (id: string) => ReactNode;
}

export function Canvas({ label, sketch, chosen, children }: Props) {
  const [flow, setFlow] = useFlow();
  const { drawing, failure } = useDrawing(sketch, flow === "down");
  const view = useViewport();
  // It fits itself to the window until someone moves it.
  const [moved, setMoved] = useState<{ camera: Camera; of: Drawing }>();
  const nodes = useMemo(
    () =>
      [...(drawing?.boxes ?? [])].map(([id, { x, y, width, height }]) => (
        <div key={id} className="place" data-node={id} style={{ left: x, top: y, width, height }}>
          {children(id)}
        </div>
      )),
    [drawing, children],
  );
  const lines = useMemo(
    () =>
      drawing?.lines.map((line, index) => (
        <g
          key={index}
          className={classes(line.dashed && "dashed", (line.from === chosen || line.to === chosen) && "chosen")}
        >
          <path d={curve(line.points, drawing.downwards)} markerEnd="url(#arrow)" />
          {line.label && <text {...line.middle}>{line.label}</text>}
        </g>
      )),
    [drawing, chosen],
  );
  if (failure !== undefined) return <Alert>The graph could not be laid out: {failure}</Alert>;
  if (!drawing) return <Spinner />;

  const camera = moved?.of === drawing ? moved.camera : fitted(drawing, view, 0.62, drawing.boxes.get(chosen ?? ""));
  const move = (change: (from: Camera) => Camera) =>
    setMoved((last) => ({ camera: change(last?.of === drawing ? last.camera : camera), of: drawing }));
  const pan = (dx: number, dy: number) => move(({ x, y, scale }) => ({ x: x + dx, y: y + dy, scale }));
  const zoom = (factor: number, at: Point = { x: view.width / 2, y: view.height / 2 }) =>
    move((from) => {
      const scale = Math.min(2, Math.max(0.02, from.scale * factor));
      return {
        x: at.x - ((at.x - from.x) * scale) / from.scale,
        y: at.y - ((at.y - from.y) * scale) / from.scale,
        scale,
      };
    });
  const fit = () => move(() => fitted(drawing, view, 0));

  function onKeyDown(event: KeyboardEvent) {
    const actions: Record<string, (() => void) | undefined> = {
      ArrowLeft: () => pan(80, 0),
      ArrowRight: () => pan(-80, 0),
      ArrowUp: () => pan(0, 80),
      ArrowDown: () => pan(0, -80),
      "+": () => zoom(1.25),
      "-": () => zoom(0.8),
      "0": fit,
    };
    if (!event.ctrlKey && !event.metaKey && !event.altKey) actions[event.key]?.();
  }

  function onFocus({ target }: FocusEvent<HTMLElement>) {
    const box = drawing?.boxes.get(target.closest<HTMLElement>(".place")?.dataset.node ?? "");
    if (!box || !target.matches(":focus-visible")) return;
    move(({ scale }) => ({
      x: view.width / 2 - (box.x + 80) * scale,
      y: view.height / 2 - (box.y + 24) * scale,
      scale,
    }));
  }

  function onPointerDown(event: PointerEvent) {
    if (!(event.target as Element).closest("a, button")) event.currentTarget.setPointerCapture(event.pointerId);
  }

  return (
    <div
      ref={view.attach}
      className="canvas"
      role="group"
      aria-label={label}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocus={onFocus}
      onPointerDown={onPointerDown}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) pan(event.movementX, event.movementY);
      }}
      onWheel={(event) => {
        const { left, top } = event.currentTarget.getBoundingClientRect();
        zoom(Math.exp(-event.deltaY / 600), { x: event.clientX - left, y: event.clientY - top });
      }}
    >
      <div className="plane" style={{ transform: `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})` }}>
        <svg className="edges" width={drawing.width} height={drawing.height} aria-hidden>
          <marker
            id="arrow"
            markerWidth="7"
            markerHeight="8"
            refX="7"
            refY="4"
            orient="auto"
            markerUnits="userSpaceOnUse"
          >
            <path d="M0 .5 7 4 0 7.5z" />
          </marker>
          {lines}
        </svg>
        {nodes}
      </div>
      <div className="zoom card">
        <IconButton icon={Plus} label="Zoom in" onClick={() => zoom(1.25)} />
        <IconButton icon={Minus} label="Zoom out" onClick={() => zoom(0.8)} />
        <IconButton icon={Maximize} label="Fit to the window" onClick={fit} />
        {flow === "down" ? (
          <IconButton icon={ArrowRight} label="Lay out from left to right" onClick={() => setFlow("right")} />
        ) : (
          <IconButton icon={ArrowDown} label="Lay out from top to bottom" onClick={() => setFlow("down")} />
        )}
      </div>
    </div>
  );
}
