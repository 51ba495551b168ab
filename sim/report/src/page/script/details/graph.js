// A job's stages as boxes and arrows, from left to right. Each box opens its stage.

import { drawing, element } from "../dom.js";
import { clipped, duration } from "../format.js";
import { opening } from "../links.js";
import { causesOf, totalOf } from "./causes.js";

const NODE = { width: 176, height: 62, across: 212, down: 74, edge: 4 };

/**
 * The corner of each box. A stage stands just left of its earliest reader, and level with it if there is room.
 * @param {number[][]} parents of each stage, which come before it
 */
function placeStages(parents) {
  const [fromRight, reader, rows] = [parents.map(() => 0), parents.map(() => -1), parents.map(() => 0)];
  for (let node = parents.length - 1; node >= 0; node--) {
    for (const parent of parents[node].filter((it) => fromRight[it] <= fromRight[node])) [fromRight[parent], reader[parent]] = [fromRight[node] + 1, node];
  }
  const lastColumn = Math.max(...fromRight);
  for (let distance = 0; distance <= lastColumn; distance++) {
    const wishes = parents.flatMap((_, node) => (fromRight[node] === distance ? [{ node, row: rows[reader[node]] ?? 0 }] : []));
    let free = 0;
    for (const { node, row } of wishes.sort((a, b) => a.row - b.row)) free = (rows[node] = Math.max(row, free)) + 1;
  }
  return fromRight.map((distance, node) => ({ x: NODE.edge + (lastColumn - distance) * NODE.across, y: NODE.edge + rows[node] * NODE.down }));
}

/**
 * @param {{ x: number, y: number }} from
 * @param {{ x: number, y: number }} to
 */
function arrowBetween(from, to) {
  const [gap, fromY, toY] = [NODE.across - NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
  const middle = to.x - gap / 2 - 4;
  return drawing("path", { d: `M${from.x + NODE.width} ${fromY}H${to.x - gap}C${middle} ${fromY} ${middle} ${toY} ${to.x - 8} ${toY}h7m-5 -4l5 4l-5 4` });
}

/**
 * @param {import("../runs.js").Run} run
 * @param {number} job
 * @param {number | undefined} pickedStage its id
 */
export function stageGraph(run, job, pickedStage) {
  const [{ nodes, steps, stages }, rows] = [run, run.nodesOf(job)];
  if (!rows.length) return null;
  const parents = rows.map((row) => run.parentsOf(row).map((edge) => run.parents.node[edge]));
  const corners = placeStages(parents);
  const path = run.stepsOf(job);
  const boxes = rows.map((row, at) => {
    const id = nodes.id[row];
    const onPath = totalOf(causesOf(steps, path.filter((step) => stages.id[steps.stage[step]] === id)));
    const kind = onPath ? "critical" : nodes.ran[row] ? "ran" : "unrun";
    const lines = [`Stage ${id}${onPath ? `: ${duration(onPath)}` : ""}`, nodes.name[row], nodes.size[row] + (nodes.hidden[row] ? "; more before" : "")];
    const attributes = { ...opening({ job: run.jobs.id[job], stage: id }), class: kind, "data-stage": id, "aria-current": String(id === pickedStage) };
    return drawing("a", { ...attributes, transform: `translate(${corners[at].x} ${corners[at].y})` },
      drawing("title", {}, [...lines, nodes.remarks[row].replace(/: +/g, ": ")].join("\n").trim()),
      drawing("rect", { width: NODE.width, height: NODE.height, rx: 6 }),
      ...lines.map((line, index) => drawing("text", { x: 10, y: 19 + index * 17 }, clipped(line, 23))));
  });
  const arrows = parents.flatMap((own, at) => own.map((parent) => arrowBetween(corners[parent], corners[at])));
  const width = Math.max(...corners.map(({ x }) => x)) + NODE.width + NODE.edge;
  const height = Math.max(...corners.map(({ y }) => y)) + NODE.height + NODE.edge;
  const graph = element("div", { class: "scrolls stage-graph" }, drawing("svg", { width, height, role: "group", "aria-label": "Stage graph" }, ...arrows, ...boxes));
  // Of a long history, the stages that ran are at the far end.
  const start = corners[rows.findIndex((row) => (pickedStage === undefined ? nodes.ran[row] : nodes.id[row] === pickedStage))];
  requestAnimationFrame(() => start && start.x + NODE.width > graph.clientWidth && graph.scrollTo(start.x - 48, start.y - NODE.edge));
  return graph;
}
