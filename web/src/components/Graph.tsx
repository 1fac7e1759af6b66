import { Graph as LayoutGraph, type GraphLabel, layout } from "@dagrejs/dagre";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Plan, PlanStep, StepKind } from "../api/types";
import { duration } from "../lib/format";
import { stepTags } from "../lib/runs";
import { Icon } from "./Icon";

export interface GraphStep {
  key: string;
  kind: StepKind;
  upstream: string[];
  tag?: string;
  body: ComponentChildren;
  marked?: boolean;
  onClick?: () => void;
}

type Direction = "LR" | "TB";
interface Point {
  x: number;
  y: number;
}

interface Box {
  width: number;
  height: number;
}

const margin = 20;
const smallestScale = 0.7;

function curve(from: Point, to: Point, direction: Direction): string {
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  const handles =
    direction === "LR" ? [middle.x, from.y, middle.x, to.y] : [from.x, middle.y, to.x, middle.y];
  return `C${handles.join(" ")} ${to.x} ${to.y}`;
}

/** The start and length of a range that holds all the values, with a margin. */
function extent(values: number[]) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  return [least - margin, most - least + 2 * margin] as const;
}

function layOut(shape: [key: string, upstream: string[]][], direction: Direction, box: Box) {
  const graph = new LayoutGraph<GraphLabel, Box & Point, { points: Point[] }>();
  graph.setGraph({ rankdir: direction, nodesep: 20, edgesep: 16, ranksep: 44 });
  // By position, since dagre keeps names in plain objects and a step may be called "constructor".
  const name = (key: string) => String(shape.findIndex(([other]) => other === key));
  for (const [key] of shape) graph.setNode(name(key), { ...box, x: 0, y: 0 });
  for (const [key, upstream] of shape)
    for (const source of upstream) graph.setEdge(name(source), name(key), { points: [] });
  layout(graph);

  const port = ({ x, y }: Point, side: 1 | -1) =>
    direction === "LR" ? { x: x + (side * box.width) / 2, y } : { x, y: y + (side * box.height) / 2 };
  const edges = graph.edges().map((edge) => {
    const start = port(graph.node(edge.v), 1);
    const between = graph.edge(edge).points.slice(1, -1);
    // An edge that passes other steps runs straight beside them.
    const beside = between
      .filter((_, index) => index % 2 === 1)
      .flatMap((point) => [port(point, -1), port(point, 1)]);
    const points = [...beside, port(graph.node(edge.w), -1)];
    return `M${start.x} ${start.y}${points.map((to, index) => curve(points[index - 1] ?? start, to, direction)).join("")}`;
  });
  // The size that dagre gives leaves out edges that pass outside the steps.
  const { width: right = 0, height: bottom = 0 } = graph.graph();
  const corners = [
    { x: 0, y: 0 },
    { x: right, y: bottom },
  ];
  const points = [...corners, ...graph.edges().flatMap((edge) => graph.edge(edge).points)];
  const [left, width] = extent(points.map(({ x }) => x));
  const [top, height] = extent(points.map(({ y }) => y));
  return {
    viewBox: `${left} ${top} ${width} ${height}`,
    width,
    edges,
    centres: shape.map(([key]) => graph.node(name(key))),
  };
}

export function Graph({ steps, direction, box }: { steps: GraphStep[]; direction: Direction; box: Box }) {
  // Counts change every second; the layout only when the shape does.
  const shape = JSON.stringify(steps.map(({ key, upstream }) => [key, upstream]));
  const { viewBox, width, edges, centres } = useMemo(
    () => layOut(JSON.parse(shape) as [string, string[]][], direction, box),
    [shape, direction, box],
  );
  return (
    <div class="graph">
      <svg
        viewBox={viewBox}
        style={{ maxWidth: `${width}px`, minWidth: `${width * smallestScale}px` }}
        role="group"
        aria-label="Graph of steps"
      >
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
          <path d="M0 0 8 4 0 8z" />
        </marker>
        {edges.map((edge) => (
          <path key={edge} class="edge" d={edge} marker-end="url(#arrow)" />
        ))}
        {steps.map(({ key, kind, tag, body, marked, onClick }, index) => (
          <foreignObject
            key={key}
            x={(centres[index]?.x ?? 0) - box.width / 2}
            y={(centres[index]?.y ?? 0) - box.height / 2}
            {...box}
          >
            <button type="button" class="step" data-marked={marked} disabled={!onClick} onClick={onClick}>
              <span class="step-name" title={`${key}: ${kind} step`}>
                <Icon name={kind} />
                <b>{key}</b>
              </span>
              {tag && <small class="step-tag">{tag}</small>}
              {body}
            </button>
          </foreignObject>
        ))}
      </svg>
    </div>
  );
}

const planBox = { width: 184, height: 72 };

const repeatOf = ({ for_each, samples, reduce }: PlanStep) =>
  for_each ? "for_each" : samples ? "samples" : reduce ? "reduce" : null;

interface PlanGraphProps {
  plan: Plan;
  direction: Direction;
  critical?: string[];
  onLine?: (line: number) => void;
}

export function PlanGraph({ plan, direction, critical, onLine }: PlanGraphProps) {
  const steps = plan.nodes.map((step) => ({
    ...step,
    tag: stepTags({ ...step, repeat: repeatOf(step) }),
    marked: critical?.includes(step.key),
    onClick: onLine && (() => onLine(step.line)),
    body: (
      <span class="step-facts">
        <span>{step.product ?? step.kind}</span>
        <span title="p95">{duration(step.p95_seconds)}</span>
      </span>
    ),
  }));
  return <Graph steps={steps} direction={direction} box={planBox} />;
}
