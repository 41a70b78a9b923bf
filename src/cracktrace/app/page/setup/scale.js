// Where the photos' scale comes from.

import { MarkerDialog } from "../home/marker.js";
import { html } from "../lib/ui.js";
import { openDialog } from "../parts/dialog.js";
import { Field } from "../parts/fields.js";

export const SCALES = {
  marker: { label: "Marker card in the photos", field: ["marker", "Side of its black square", "80 mm"] },
  given: { label: "Known scale", field: ["mm_per_px", "Millimetres per pixel", "such as 0.1"] },
  distance: {
    label: "Known distance from the camera",
    field: ["distance", "Distance to the surface", "such as 1.5 m or 5 ft"],
  },
  table: { label: "A table gave each photo its own" },
  none: {
    label: "None yet",
    about: "Sizes are in pixels, until a photo gets a scale from a rectangle or from two points in the review.",
  },
};

export function Scale({ setup, project, onChange }) {
  const saved = project.plan.setup.scale;
  // Without its inputs, a results folder can be given another scale but not lose the one it has.
  const isOffered = (name) => name === saved || !(name === "table" || (name === "none" && project.is_results_only));
  const { field: [name, label, placeholder] = [], about } = SCALES[setup.scale];
  const take = ({ target }) => onChange({ [target.name]: target.value });
  const printCard = () => openDialog(MarkerDialog, { side: setup.marker });
  if (project.plan.road?.lane) return html`<h2>Scale</h2><p class="quiet">The lane gives every frame its scale.</p>`;
  if (project.plan.rectangles.some((one) => one.is_for_all))
    return html`<h2>Scale</h2><p class="quiet">The rectangle below gives every photo its scale.</p>`;
  return html`
    <h2>Scale</h2>
    <div class="choices stacked" role="radiogroup">
      ${Object.keys(SCALES)
        .filter(isOffered)
        .map(
          (scale) => html`
          <label>
            <input type="radio" name="scale" value=${scale} checked=${scale === setup.scale} onChange=${take} />${SCALES[scale].label}
          </label>
        `,
        )}
    </div>
    ${name && html`<${Field} key=${name} ...${{ name, label, placeholder }} value=${setup[name]} onChange=${take} />`}
    ${about && html`<p class="quiet">${about}</p>`}
    ${name === "marker" && html`<button type="button" class="link left" onClick=${printCard}>Print the card</button>`}
  `;
}
