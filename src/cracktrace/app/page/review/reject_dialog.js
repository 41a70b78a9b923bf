// What a rejection takes with it, where the photo does not show that.

import { html } from "../lib/ui.js";
import { Dialog } from "../parts/dialog.js";
import { pathOf } from "../parts/viewer.js";
import { boxOf, extentOf, grown } from "./geometry.js";

export function RejectDialog({ wholes, onReject }) {
  const [{ frame }] = wholes;
  const [lines, gauges] = [wholes.flatMap((one) => one.lines), wholes.flatMap((one) => one.gauges)];
  const box = boxOf([...frame, ...lines.flat()]);
  const [left, top, right, bottom] = grown(box, extentOf(box) / 30);
  return html`
    <${Dialog} title="Reject all of this?" confirm="Reject all of it" onSubmit=${onReject} isConfirmFocused>
      <svg id="whole-crack" viewBox="${left} ${top} ${right - left} ${bottom - top}">
        <path class="frame" d=${pathOf([frame])} />
        <path d=${pathOf(lines)} />
        <path class="gauges" d=${pathOf(gauges.map((xy) => [xy, xy]))} />
      </svg>
      ${wholes.slice(0, 5).map(({ text }) => html`<p>${text}</p>`)}
      <small>The frame is this picture. To take out only a part, use Erase or Split.</small>
    <//>
  `;
}
