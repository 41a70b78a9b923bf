// Editing defects, typing one in, and choosing the table of repairs.

import { post } from "../lib/api.js";
import { app } from "../lib/app.js";
import { html, useState } from "../lib/ui.js";
import { counted } from "../lib/words.js";
import { closeDialog, Dialog } from "../parts/dialog.js";
import { Field, Select, Suggestions } from "../parts/fields.js";
import { listSeverities } from "../parts/findings.js";
import { reporting } from "../parts/toast.js";
import { inProject, sendFile } from "../project/state.js";

const STATUSES = ["new", "grown", "to check", "unchanged", "repaired", "not seen"];
const MIXED = "(several)";

/** Without `defects`, it adds one. Only the fields that were changed are sent. */
export function DefectDialog({ register, defects, onChange }) {
  const shared = (name) => {
    const values = new Set(defects.map((one) => one[name] ?? ""));
    return values.size > 1 ? MIXED : ([...values][0] ?? "");
  };
  const isByHand = defects.every((one) => ["typed", "outlined"].includes(one.origin));
  const [kind, setKind] = useState(shared("kind") || "spall");

  async function submit({ element, ...typed }) {
    const changes = Object.fromEntries(Object.entries(typed).filter(([name, text]) => text !== shared(name)));
    if ("grade" in changes) changes.reason = typed.reason === MIXED ? "" : typed.reason;
    const { kind: newKind, ...details } = changes;
    await (defects.length
      ? post(inProject("register/edit"), { numbers: defects.map((one) => one.number), changes })
      : post(inProject("register/add"), { element, kind: newKind, details }));
    onChange();
  }

  const field = (name, label, more) =>
    html`<${Field} name=${name} label=${label} value=${shared(name)} maxlength="2000" ...${more} />`;
  function select(name, label, choices, more) {
    const options = [["", "As worked out"], ...choices.map((one) => (Array.isArray(one) ? one : [one, one]))];
    const isListed = options.some(([value]) => value === shared(name));
    return html`<${Select} name=${name} label=${label} value=${shared(name)} options=${isListed ? options : [[shared(name), shared(name)], ...options]} ...${more} />`;
  }
  const kinds = [...new Set([kind, ...Object.keys(app.home.severities)])].map((one) => [one, one]);
  const title =
    defects.length > 1 ? `Edit ${counted(defects.length, "defect")}` : (defects[0]?.number ?? "Type in a defect");
  return html`
    <${Dialog} title=${title} onSubmit=${submit}>
      ${!defects.length && html`<${Field} name="element" label="Element" value=${register.elements[0]} list="elements" required autofocus />`}
      ${
        isByHand &&
        html`
        <div class="columns">
          <${Select} name="kind" label="Kind" value=${kind} options=${kinds} onChange=${({ target }) => setKind(target.value)} />
          ${select("severity", "Severity", listSeverities(kind))}
          ${field("area", "Area, if not outlined", { placeholder: "such as 0.2 m2" })}
          ${field("length", "Or length", { placeholder: "such as 400 mm" })}
        </div>
      `
      }
      ${field("location", "Location")}
      <div class="columns">
        ${select("grade", "Grade", isByHand ? register.grades.filter((one) => /^CS[234]/.test(one)) : register.grades)}
        ${field("reason", "Reason for that grade")}
        ${field("action", "Action", { list: "treatments" })}
        ${select("priority", "Priority", ["low", "medium", "high", "urgent"])}
        ${register.has_last_visit && select("status", "Since the last visit", STATUSES)}
      </div>
      ${field("note", "Note")}
      <${Suggestions} id="elements" values=${register.elements} /><${Suggestions} id="treatments" values=${register.treatments} />
    <//>
  `;
}

export function RepairsDialog({ register, onChange }) {
  const choose = (which) => reporting(() => post(inProject("repairs"), { which }).then(onChange).then(closeDialog));
  const extra = html`
    <button type="button" class="link" onClick=${choose(register.treatments.length ? "none" : "example")}>
      ${register.treatments.length ? "Use none" : "Use the example, without prices"}
    </button>
  `;
  return html`
    <${Dialog} title="Repairs" confirm="Use this table" extra=${extra} onSubmit=${({ file }) => sendFile("repairs", file).then(onChange)}>
      <p>Your table gives each defect an action, and the report a bill. It is a CSV or Excel file such as:</p>
      <pre>${"kind,from_mm,to_mm,treatment,unit,rate\ncrack,0.25,1.5,Inject with epoxy,m,85\nspall,,,Cut out and patch,m2,400"}</pre>
      <${Field} label="Table" name="file" type="file" required />
    <//>
  `;
}
