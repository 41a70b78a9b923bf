// What is drawn over the photo: the tracing, the reading in question, findings and the sketch.

import { html, useMemo } from "../lib/ui.js";
import { Label, pathOf } from "../parts/viewer.js";
import { boxOf } from "./geometry.js";
import { chosenCrack, findCrack, review, sketch, standingCracks } from "./state.js";

const ringRadius = (reading) => Math.max(Math.min(44, Math.max(...review.photo.size) / 20), 2.5 * reading.width_px);

export const FindingOutline = ({ finding, isSelected }) => html`
  <path
    class="finding ${isSelected ? "selected" : ""}"
    style=${{ color: finding.colour }}
    d="${pathOf([finding.outline])}Z"
  />
  <${Label} xy=${finding.outline[0]}>${finding.kind}<//>
`;

export function CrackLines({ crack }) {
  const paths = useMemo(
    () => Object.entries(crack.lines_by_colour).map(([colour, lines]) => [colour, pathOf(lines)]),
    [crack],
  );
  return paths.map(([colour, path]) => html`<path class="crack ${crack.review ?? ""}" stroke=${colour} d=${path} />`);
}

const FaintLine = ({ line, probability }) =>
  html`<path class="faint" stroke-opacity=${0.5 + probability} d=${pathOf([line])} />`;

/** Two jaws, which touch the banks if the reading is right. */
export function Caliper({ reading }) {
  const {
    xy: [x, y],
    across: [dx, dy],
    width_px: widthPx,
  } = reading;
  const at = (out, along) => [x + out * dx - along * dy, y + out * dy + along * dx];
  const jawPx = Math.max(4, widthPx / 3);
  const jaws = [-1, 1].flatMap((side) => {
    const bank = (side * widthPx) / 2;
    return [
      [at(bank + side * jawPx, -jawPx), at(bank, 0), at(bank + side * jawPx, jawPx)],
      [at(bank, 0), at(side * ringRadius(reading), 0)],
    ];
  });
  return html`<path class="caliper" d=${pathOf(jaws)} />`;
}

export function Overlay() {
  const { photo, selected, finding, showsTracing, tool } = review.use();
  if (!photo || !showsTracing) return null;
  const reading = chosenCrack()?.reading;
  const [[x, y], radius] = reading ? [reading.xy, ringRadius(reading)] : [[0, 0], 0];
  // The tracing leaves a gap round the reading, so that the crack itself can be seen there.
  const allButRing = `M-99 -99H${photo.size[0] + 99}V${photo.size[1] + 99}H-99ZM${x - radius} ${y}a${radius} ${radius} 0 1 0 0-0.01Z`;
  const gauges = standingCracks().flatMap((crack) => crack.gauges);
  return html`
    <clipPath id="all-but-ring"><path clip-rule="evenodd" d=${allButRing} /></clipPath>
    ${photo.findings.map((one) => html`<${FindingOutline} finding=${one} isSelected=${one.number === finding} />`)}
    ${tool === "faint" && photo.faint_lines.map((one) => html`<${FaintLine} ...${one} />`)}
    <g id="tracing" clip-path="url(#all-but-ring)">
      <path class="halo" d=${pathOf(selected.flatMap((number) => findCrack(number).branches))} />
      ${photo.cracks.map((crack) => html`<${CrackLines} key=${crack.number} crack=${crack} />`)}
    </g>
    ${reading && html`<circle class="ring" cx=${x} cy=${y} r=${radius} /><${Caliper} reading=${reading} />`}
    <path class="dots" d=${pathOf(gauges.map(({ xy }) => [xy]))} />
    ${gauges.map(({ xy, text }) => html`<${Label} xy=${xy}>gauge ${text}<//>`)}
  `;
}

export function Sketch() {
  const { points, kind, hovered } = sketch.use();
  if (!points.length)
    return hovered && html`<path class=${review.tool === "faint" ? "halo" : "doomed"} d=${pathOf([hovered])} />`;
  if (kind === "select") {
    const [left, top, right, bottom] = boxOf([points[0], points.at(-1)]);
    return html`<path class="sketch" d="M${left} ${top}H${right}V${bottom}H${left}Z" />`;
  }
  return html`
    <path class="sketch sketch-${kind}" d=${pathOf([points]) + (kind === "finding" ? "Z" : "")} />
    ${kind === "dots" && html`<path class="dots" d=${pathOf(points.map((xy) => [xy]))} />`}
  `;
}
