import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { BlockMap } from '../../../src-shared/operations/blocks.ts';

type Link = BlockMap['links'][number];
type Box = Point & { name: string };

export const BOX = { width: 156, height: 46 };
const GAP = 22;
const STEP = { x: BOX.width + GAP, y: BOX.height + GAP };
// The largest picture that fits the default window without scrolling, when scaled down a little.
const ROOM = { width: 5 * STEP.x, height: 480 };
// More lines than this are a tangle however they are laid out.
const MOST_LINKS = 30;

interface Drawing {
  width: number;
  height: number;
  /** Each block's top left corner, in reading order. */
  boxes: Box[];
  arrows: (Link & { path: string })[];
}

export interface Layout extends Drawing {
  /** Set when arrows overlap in shared lanes, so that only one block's arrows can be shown at a time. */
  crowded: boolean;
}

/** A graph in which importers come before what they import or, if that would not fit, a grid. */
export function layOut(names: string[], links: Link[]): Layout {
  const linked = new Set(links.flatMap(({ from, to }) => [from, to]));
  const loose = names.filter((name) => !linked.has(name));
  if (links.length > 0 && links.length <= MOST_LINKS) {
    for (const direction of ['LR', 'TB'] as const) {
      const graph = ranked([...linked], links, direction);
      if (graph.width > ROOM.width || graph.height > ROOM.height) continue;
      return { ...(loose.length > 0 ? withRowsBelow(graph, loose) : graph), crowded: false };
    }
  }
  return { ...grid(names, links), crowded: links.length > 0 };
}

function withRowsBelow(graph: Drawing, names: string[]): Drawing {
  const rows = grid(names, []);
  // Grid rows need a lane for arrows on their left, which the graph does not.
  const moved = rows.boxes.map(({ name, x, y }) => ({ name, x: x - GAP, y: y + graph.height + GAP }));
  return {
    width: Math.max(graph.width, rows.width - GAP),
    height: graph.height + rows.height,
    boxes: [...graph.boxes, ...moved],
    arrows: graph.arrows,
  };
}

/** An arrow leaves from below, keeps to the lanes between the boxes, and enters from the left. */
function grid(names: string[], links: Link[]): Drawing {
  const columns = Math.min(names.length, ROOM.width / STEP.x);
  const corner = (index: number): Point => ({
    x: GAP + (index % columns) * STEP.x,
    y: Math.floor(index / columns) * STEP.y,
  });
  return {
    width: columns * STEP.x,
    height: Math.ceil(names.length / columns) * STEP.y,
    boxes: names.map((name, index) => ({ name, ...corner(index) })),
    arrows: links.map((link) => {
      const [from, to] = [corner(names.indexOf(link.from)), corner(names.indexOf(link.to))];
      const toLane = `M${from.x + BOX.width / 2},${from.y + BOX.height} v${GAP / 2}`;
      return { ...link, path: `${toLane} H${to.x - GAP * 0.7} V${to.y + BOX.height / 2} H${to.x}` };
    }),
  };
}

function ranked(names: string[], links: Link[], rankdir: 'LR' | 'TB'): Drawing {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir, nodesep: GAP, edgesep: 6, ranksep: 2 * GAP });
  // A block may be called "constructor", which dagre's plain objects would trip over.
  const id = (name: string): string => `block ${name}`;
  for (const name of names) graph.setNode(id(name), { ...BOX });
  for (const { from, to } of links) graph.setEdge(id(from), id(to), {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: names
      .map((name) => {
        const { x = 0, y = 0 } = graph.node(id(name));
        return { name, x: x - BOX.width / 2, y: y - BOX.height / 2 };
      })
      .toSorted((a, b) => a.y - b.y || a.x - b.x),
    arrows: links.map((link) => ({ ...link, path: curve(graph.edge(id(link.from), id(link.to)).points ?? []) })),
  };
}

/** Rounds each corner, from the middle of one leg to the middle of the next. */
function curve(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const next = points[index + 1];
      if (index === 0) return `M${x},${y}`;
      return next ? `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}` : `L${x},${y}`;
    })
    .join(' ');
}
