// What the mouse does on the photo, under each tool.

import { openDialog } from "../parts/dialog.js";
import { sayError } from "../parts/toast.js";
import { FindingDialog, GaugeDialog, ScaleDialog } from "./dialogs.js";
import { act, reshape } from "./editing.js";
import { boxOf, extentOf, findNearest, isInBox } from "./geometry.js";
import { select } from "./navigation.js";
import { inTurn, review, sketch, standingCracks } from "./state.js";

// On the screen: how near a click must be to a crack, and a drawn line to the crack that it means.
const CLICK_PX = 12;
const DRAW_PX = 18;
const ERASER_PX = 9;
// A shorter drag is a click by an unsteady hand.
const DRAG_PX = 6;

const inPhoto = (screenPx) => screenPx / review.viewer.zoom;
const findBranch = (point, cracks = standingCracks()) =>
  findNearest(cracks, (crack) => crack.branches, point, inPhoto(CLICK_PX));
const findFaint = (point) => findNearest(review.photo.faint_lines, ({ line }) => [line], point, inPhoto(CLICK_PX));
const refuse = (message) => sayError(new Error(message));

function pick(point, { shiftKey, ctrlKey, metaKey }) {
  const { photo, selected } = review;
  const number = (findBranch(point).thing ?? findBranch(point, photo.cracks).thing)?.number;
  if (shiftKey || ctrlKey || metaKey) {
    return select(selected.includes(number) ? selected.filter((other) => other !== number) : [...selected, number]);
  }
  const finding = !number && photo.findings.findLast(({ outline }) => isInBox(point, boxOf(outline)));
  select([number], finding ? finding.number : null);
}

function pickInBox(points) {
  const box = boxOf([points[0], points.at(-1)]);
  const inside = standingCracks().filter((crack) => crack.branches.flat().some((point) => isInBox(point, box)));
  sketch.reset();
  select([...new Set([...review.selected, ...inside.map((crack) => crack.number)])]);
}

/** The stroke stays in view until the server has answered. */
async function sendStroke(kind, points, reachPx, more = {}) {
  const photoId = review.photo.id;
  try {
    await inTurn(() => reshape({ kind, points_xy: points, reach_px: reachPx, ...more }));
  } catch (error) {
    const keep = () => review.photo.id === photoId && sendStroke(kind, points, reachPx, { as_drawn: true });
    sayError(error, error.remedy === "as_drawn" && ["Keep it as drawn", keep]);
  }
  if (sketch.points === points) sketch.reset();
}

function takeIn(point) {
  const { thing: faint } = findFaint(point);
  if (!faint) return refuse("There is no faint line at that point. Click on a dotted one, or use Draw.");
  sketch.reset();
  return reshape({ kind: "take_in", line: faint.number });
}

export function askForGauge(xy) {
  const { thing: crack } = findBranch(xy);
  if (!crack) return refuse("There is no crack at that point. Click on a traced line.");
  sketch.set({ points: [xy], kind: "dots" });
  openDialog(GaugeDialog, { xy, crack, reachPx: inPhoto(CLICK_PX) });
}

function addScalePoint(point) {
  if (!review.viewer.contains(point)) return refuse("That point is outside the photo.");
  sketch.set({ points: [...sketch.points, point], kind: "dots" });
  if (sketch.points.length === 2) openDialog(ScaleDialog, { points: sketch.points });
}

/** A tool with `onStroke` takes drags; with any other they move the photo. */
export const TOOLS = {
  select: { label: "Select", key: "V", onClick: (...click) => act(() => pick(...click)) },
  draw: {
    label: "Draw",
    key: "D",
    hint: "Drag along a missed crack or a gap. The line snaps, and joins what it touches.",
    onStroke: (points) => sendStroke("draw", points, inPhoto(DRAW_PX)),
  },
  faint: {
    label: "Faint",
    key: "L",
    hint: "Dotted lines were too unlikely to report. Click one that is a crack to take it in.",
    onHover: (point) => findFaint(point).line,
    onClick: (point) => act(() => takeIn(point)),
  },
  erase: {
    label: "Erase",
    key: "E",
    hint: "Click a branch to erase it, or drag along a stretch.",
    onHover: (point) => findBranch(point).line,
    onClick: (point) => sendStroke("erase", [point], inPhoto(CLICK_PX)),
    onStroke: (points) => sendStroke("erase", points, inPhoto(ERASER_PX)),
  },
  split: {
    label: "Split",
    key: "X",
    hint: "Click where one crack should become two, or drag a line across it.",
    onClick: (point) => sendStroke("split", [point], inPhoto(CLICK_PX)),
    onStroke: (points) => sendStroke("split", points, inPhoto(CLICK_PX)),
  },
  gauge: { label: "Gauge", key: "G", hint: "Click the crack where you read its width on site.", onClick: askForGauge },
  finding: {
    label: "Outline",
    key: "O",
    hint: "Drag all round a spall, a patch, rust or any other defect. Or click, to pin it.",
    onClick: (point) => openDialog(FindingDialog, { points: [point] }),
    onStroke: (points) => openDialog(FindingDialog, { points }),
  },
  scale: { label: "Scale", key: "S", hint: "Click two points whose distance you know.", onClick: addScalePoint },
};

export function setTool(tool) {
  sketch.reset();
  review.set({ tool: review.tool === tool ? "select" : tool });
}

const tool = () => TOOLS[review.tool];
let press = {};

export const gestures = {
  drags(event) {
    press = {
      event,
      isTaken:
        Boolean(review.photo) &&
        !sketch.isPanning &&
        Boolean(tool().onStroke || (review.tool === "select" && event.shiftKey)),
    };
    return press.isTaken;
  },
  onDrag: (points) => sketch.set({ points, kind: review.tool, hovered: null }),
  onDrop(points) {
    if (extentOf(boxOf(points)) > inPhoto(DRAG_PX)) return (tool().onStroke ?? pickInBox)(points);
    sketch.reset();
    tool().onClick?.(points[0], press.event);
  },
  onClick: (...click) => review.photo && !press.isTaken && tool().onClick?.(...click),
  onHover(point) {
    const hovered = (review.photo && !sketch.points.length && tool().onHover?.(point)) || null;
    if (hovered !== sketch.hovered) sketch.set({ hovered });
  },
};
