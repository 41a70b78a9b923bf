// The right column: the photo, the selection, and the decision on it.

import { html } from "../lib/ui.js";
import { capitalised, counted } from "../lib/words.js";
import { openDialog } from "../parts/dialog.js";
import { Figures } from "../parts/fields.js";
import { findMovedPhotos } from "../project/progress.js";
import { Command } from "./commands.js";
import { CrackCard } from "./crack_card.js";
import { FindingDialog } from "./dialogs.js";
import { act, edit } from "./editing.js";
import { chosenCrack, review } from "./state.js";

const SeveralCard = ({ count }) => html`
  <h2 id="crack-name">${counted(count, "crack")} selected</h2>
  <div class="pair"><${Command} name="accept">Accept all<//><${Command} name="reject">Reject all<//></div>
  <${Command} name="join">Join into one crack<//>
  <p class="quiet">Doubtful widths are judged one by one, so they stay doubtful.</p>
`;

const FindingCard = ({ finding }) => html`
  <h2>${capitalised(finding.kind)}${finding.defect && html`<small> ${finding.defect}</small>`}</h2>
  <${Figures} rows=${[["Area", finding.area]]} />
  ${finding.note && html`<p class="note">${finding.note}</p>`}
  <button onClick=${() => openDialog(FindingDialog, { finding })}>Change its kind, severity or note</button>
  <button onClick=${() => act(() => edit({ kind: "remove_finding", number: finding.number }))}>
    Remove this finding
  </button>
`;

function Selection({ photo, tool }) {
  const [crack, finding] = [chosenCrack(), photo.findings.find(({ number }) => number === review.finding)];
  if (crack) return html`<${CrackCard} photo=${photo} crack=${crack} />`;
  if (finding) return html`<${FindingCard} finding=${finding} />`;
  if (review.selected.length) return html`<${SeveralCard} count=${review.selected.length} />`;
  const faintCount = photo.faint_lines.length;
  return html`
    <p class="quiet">
      ${
        photo.cracks.length
          ? "Click a crack for its figures. Hold Shift to select several."
          : "No crack was found here. Draw any that was missed."
      }
    </p>
    ${faintCount > 0 && html`<${Command} name="faint">${tool === "faint" ? "Hide" : "Show"} ${counted(faintCount, "faint line")}<//>`}
  `;
}

function Warnings({ warnings }) {
  if (!warnings.length) return null;
  return html`
    <details id="warnings" class="notice" open=${warnings[0].remedy === "photos"}>
      <summary>${warnings[0].message}</summary>
      ${warnings.slice(1).map(({ message }) => html`<p>${message}</p>`)}
      ${warnings[0].remedy === "photos" && html`<button onClick=${findMovedPhotos}>Find the photos…</button>`}
    </details>
  `;
}

export function Panel() {
  const { photo, mode, tool } = review.use();
  if (!photo) return html`<aside class="side" />`;
  return html`
    <aside class="side decision">
      <header>
        <b id="name" title=${photo.name}><bdi>${photo.name}</bdi></b>
        <small id="about">${photo.scale ?? "No scale"}</small>
      </header>
      <div class="stack"><${Warnings} warnings=${photo.warnings} /><${Selection} photo=${photo} tool=${tool} /></div>
      ${mode === "photos" && photo.id > 0 && html`<footer><${Command} name="done" className="primary">Accept the rest, go on<//></footer>`}
    </aside>
  `;
}
