// Sorting photos into elements, describing an element, and removing photos.

import { html } from "../lib/ui.js";
import { counted } from "../lib/words.js";
import { Dialog } from "../parts/dialog.js";
import { Field, Suggestions } from "../parts/fields.js";

export const MoveDialog = ({ count, elements, onMove }) => html`
  <${Dialog}
    title="Move ${counted(count, "photo")} to an element"
    confirm="Move"
    onSubmit=${({ element }) => onMove(element)}
  >
    <${Field}
      label="Element"
      name="element"
      list="elements"
      hint="A new name makes a new element. No file is moved."
      required
      autofocus
    />
    <${Suggestions} id="elements" values=${elements} />
  <//>
`;

export const RemoveDialog = ({ count, onRemove }) => html`
  <${Dialog} title="Remove ${counted(count, "photo")}?" confirm="Remove" onSubmit=${onRemove}>
    <p>They leave every figure and the report. Your edits stay wherever another photo shows their place. No file is deleted, and the photos can be restored.</p>
  <//>
`;

export const ViewDialog = ({ count, onShow }) => html`
  <${Dialog} title="Show ${counted(count, "photo")} as a general view" onSubmit=${({ caption }) => onShow(caption)}>
    <${Field} label="Caption" name="caption" hint="The report shows it, and nothing in it is measured." autofocus />
  <//>
`;

export const ElementDialog = ({ element, spec = {}, onSave }) => html`
  <${Dialog} title="Element" onSubmit=${({ name, ...typed }) => onSave(name.trim(), typed)}>
    <${Field} label="Name" name="name" value=${element} required autofocus />
    <div class="columns">
      <${Field} label="Kind" name="kind" value=${spec.kind} list="kinds" />
      <${Field} label="Number" name="number" value=${spec.number} placeholder="such as 210" />
      <${Field} label="Total quantity" name="total" value=${spec.total} hint="For the share that is sound" />
      <${Field} label="Its unit" name="unit" value=${spec.unit} list="units" />
    </div>
    <${Field} label="Material" name="material" value=${spec.material} list="materials" hint="It sets the AASHTO limits. A number implies it." />
    <${Suggestions} id="materials" values=${["reinforced", "prestressed", "steel"]} />
    <${Field}
      label="Axis, in degrees"
      name="axis_deg"
      value=${spec.axis_deg}
      hint="0 runs across the photos, and 90 up them. It tells longitudinal from transverse cracks."
    />
    <${Suggestions} id="kinds" values=${["beam", "wall", "abutment", "cap", "column", "deck", "slab"]} />
    <${Suggestions} id="units" values=${["m", "ft", "m2", "ft2", "each"]} />
  <//>
`;
