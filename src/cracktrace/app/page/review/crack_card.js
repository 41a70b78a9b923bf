// One crack: the reading in question, the decision on it, and its figures.

import { html } from "../lib/ui.js";
import { openDialog } from "../parts/dialog.js";
import { Figures, Grade } from "../parts/fields.js";
import { Command, run } from "./commands.js";
import { NoteDialog } from "./dialogs.js";
import { act, reshape } from "./editing.js";
import { Glances } from "./glances.js";
import { askForGauge } from "./tools.js";

function nameReading({ is_doubtful: isDoubtful, reading }) {
  if (isDoubtful) return "Doubtful crack";
  if (reading.is_doubtful) return "Doubtful width";
  return reading.is_gauged ? "Greatest width, by gauge" : "Greatest width";
}

function Question({ crack }) {
  const { reading } = crack;
  if (!reading) return html`<p id="question"><b>${crack.width === "sealed" ? "Sealed" : "Width unknown"}</b></p>`;
  const [name, caution] = [nameReading(crack), ". It counts only if you accept it."];
  return html`
    <p id="question">
      <b>${reading.text}</b><${Grade} ...${reading} />
      <small class="about">${name}${reading.interval && ` (${reading.interval})`}${reading.is_doubtful && caution}</small>
    </p>
  `;
}

const Gauge = ({ xy, text, in_photo: inPhoto }) => html`
  <p class="listed">
    <span>Gauge ${text}; photo ${inPhoto}</span>
    <button class="link" onClick=${() => act(() => reshape({ kind: "remove_gauge", xy }))}>Remove</button>
  </p>
`;

const Plot = ({ top, path }) => html`
  <small>Width along it, on a scale of 0 to ${top}</small>
  <svg class="plot" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true"><path d=${path} /></svg>
`;

export function CrackCard({ photo, crack }) {
  const { reading, review: verdict } = crack;
  const fallback = reading?.is_doubtful ? crack.sound_reading : null;
  const dismissal = fallback ? `Not that width: keep ${fallback.text}` : "A crack, but not that width";
  return html`
    <h2 id="crack-name">Crack ${crack.number}${verdict && html`<span class="verdict ${verdict}">${verdict}</span>`}</h2>
    ${crack.is_outdated && html`<p class="notice">This crack has changed since it was rejected or graded. Decide again.</p>`}
    <${Glances} photo=${photo} crack=${crack} fallback=${fallback} />
    <${Question} crack=${crack} />
    <div class="pair"><${Command} name="accept">Accept<//><${Command} name="reject">Not a crack<//></div>
    ${reading && !reading.is_gauged && html`<${Command} name="dismiss">${dismissal}<//>`}
    <div class="links">
      <button class="link" onClick=${() => openDialog(NoteDialog)}>${crack.note ? "Edit note" : "Add note"}</button>
      <button class="link" onClick=${() => askForGauge(crack.place)}>Gauge here</button>
      <button class="link" onClick=${() => run("grade")}>Change grade</button>
    </div>
    ${crack.note && html`<p id="note" class="note">${crack.note}</p>`}
    ${crack.gauges.map((gauge) => html`<${Gauge} ...${gauge} />`)}
    <${Figures} id="figures" rows=${[...(crack.defect ? [["In the report", crack.defect]] : []), ...crack.figures]} />
    ${crack.plot && html`<${Plot} ...${crack.plot} />`}
  `;
}
