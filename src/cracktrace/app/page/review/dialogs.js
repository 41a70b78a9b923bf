// The edits that need something typed. Each keeps its points until it is saved or cancelled.

import { app } from "../lib/app.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { capitalised } from "../lib/words.js";
import { Dialog } from "../parts/dialog.js";
import { Choices, Field, Select } from "../parts/fields.js";
import { listSeverities } from "../parts/findings.js";
import { edit, reshape, writeNote } from "./editing.js";
import { chosenCrack, inTurn, review, sketch } from "./state.js";

const save = (change, how = edit) => inTurn(() => how(change)).then(() => review.set({ tool: "select" }));

const EditDialog = (props) => html`<${Dialog} className="aside" onClose=${sketch.reset} ...${props} />`;

export const ScaleDialog = ({ points }) => html`
  <${EditDialog}
    title="Set this photo's scale"
    onSubmit=${({ distance }) => save({ kind: "scale", points_xy: points, distance })}
  >
    <${Field}
      label="Distance between the two points"
      name="distance"
      placeholder="such as 100 mm or 4 in"
      hint="It replaces any other scale, and corrects no tilt."
      required
      autofocus
    />
  <//>
`;

export function GaugeDialog({ xy, reachPx, crack }) {
  const submit = ({ width, is_widest }) =>
    save({ kind: "gauge", xy, width, is_widest: Boolean(is_widest), reach_px: reachPx }, reshape);
  return html`
    <${EditDialog} title="Gauge reading on crack ${crack.number}" onSubmit=${submit}>
      <${Field}
        label="Width read on site"
        name="width"
        placeholder="such as 0.3 mm or 0.012 in"
        hint="It stands in place of the photo's width here. The report shows both."
        required
        autofocus
      />
      <label class="check"><input type="checkbox" name="is_widest" />The crack is nowhere wider</label>
    <//>
  `;
}

/** It takes the `points` of a new one, or the `finding` that is to change. */
export function FindingDialog({ points, finding: old }) {
  const [kind, setKind] = useState(old?.kind ?? "spall");
  function submit({ finding, note, severity, snap }) {
    const where = old
      ? { kind: "change_finding", number: old.number }
      : { kind: "finding", points_xy: points, snap: Boolean(snap) };
    return save({ ...where, finding, note, severity: severity || null });
  }
  const kinds = Object.keys(app.home.severities).map((one) => [one, capitalised(one)]);
  return html`
    <${EditDialog} title="What is this?" onSubmit=${submit}>
      <div onChange=${({ target }) => setKind(target.value)}><${Choices} name="finding" options=${kinds} value=${kind} /></div>
      <${Select} label="Severity" name="severity" value=${old?.severity ?? ""} options=${[["", "By its kind and size"], ...listSeverities(kind)]} />
      <${Field} label="Note" name="note" value=${old?.note} maxlength="2000" autofocus />
      ${points?.length > 1 && html`<label class="check"><input type="checkbox" name="snap" defaultChecked />Snap to its edge</label>`}
    <//>
  `;
}

export function GradeDialog({ crack }) {
  const options = [...review.photo.grades.map((grade) => [grade, grade]), ["", "As measured"]];
  const submit = ({ grade, reason }) => save({ kind: "grade", crack: crack.number, grade: grade || null, reason });
  return html`
    <${EditDialog} title="Grade of crack ${crack.number}" onSubmit=${submit}>
      <${Choices} name="grade" options=${options} value=${crack.grade} />
      <${Field}
        label="Reason"
        name="reason"
        value=${crack.reason}
        hint="The report prints it beside the measured grade."
        maxlength="2000"
        autofocus
      />
    <//>
  `;
}

/** It opens at once, so that no letter is taken for a key, and learns its crack in its turn. */
export function NoteDialog({ afterVerdict }) {
  const [input, target] = [useRef(), useRef()];
  const [shown, setShown] = useState(null);
  const selected = () =>
    chosenCrack() && { photo: review.photo.id, crack: chosenCrack().number, note: chosenCrack().note };
  function aim(next) {
    input.current.value = (next?.note ?? "") + input.current.value.slice(target.current?.note.length ?? 0);
    input.current.focus();
    setShown((target.current = next));
  }
  useLayoutEffect(
    () => void inTurn(() => input.current && aim((afterVerdict && review.lastVerdict) || selected())),
    [],
  );

  const submit = () =>
    inTurn(() => {
      if (!target.current) throw new Error("Select one crack first.");
      return writeNote(target.current, input.current.value);
    });
  const other = selected();
  const isOther = shown && other && (other.crack !== shown.crack || other.photo !== shown.photo);
  const extra =
    isOther && html`<button type="button" class="link" onClick=${() => aim(other)}>The crack in view instead</button>`;
  return html`
    <${EditDialog}
      title=${shown ? `Note on crack ${shown.crack}${isOther ? ", just judged" : ""}` : "Note"}
      onSubmit=${submit}
      extra=${extra}
    >
      <input ref=${input} name="note" aria-label="Note" maxlength="2000" autocomplete="off" autofocus />
    <//>
  `;
}
