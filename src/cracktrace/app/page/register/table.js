// The register as a table that can be sorted, and edited many rows at once.

import { post } from "../lib/api.js";
import { app, linkTo } from "../lib/app.js";
import { html, useMemo, useState } from "../lib/ui.js";
import { capitalised, counted, includesText } from "../lib/words.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Empty, Grade } from "../parts/fields.js";
import { inProject } from "../project/state.js";
import { DefectDialog, RepairsDialog } from "./dialogs.js";

const ROWS_AT_ONCE = 200;
const byText = (name) => (a, b) => (a[name] ?? "").localeCompare(b[name] ?? "", "en", { numeric: true });
const byFigures = (name) => (a, b) => a[name].map((figure, at) => b[name][at] - figure).find(Boolean) ?? 0;
/** Each column's order, and its cell. */
const COLUMNS = {
  "No.": [byText("number"), (one) => html`<b>${one.number}</b>`],
  Element: [byText("element"), (one) => one.element],
  Defect: [byText("kind"), (one) => capitalised(one.kind)],
  Location: [
    byText("location"),
    (one) =>
      one.image_id ? html`<a href=${linkTo(app.projectId, "review", one.image_id)}>${one.location}</a>` : one.location,
  ],
  Size: [byFigures("sizes"), ({ size }) => html`${size[0]}<small>${size[1]}</small>`],
  Grade: [(a, b) => byText("grade")(b, a), (one) => html`<${Grade} ...${one} /><small>${one.reason}</small>`],
  "Since last": [byText("status"), (one) => html`${one.status}<small>${one.change}</small>`],
  Action: [byText("action"), (one) => one.action],
  Priority: [byFigures("urgency"), (one) => one.priority],
  Note: [byText("note"), (one) => one.note],
};

export function DefectTable({ register, tabs, onChange }) {
  const [[order, setOrder], [sought, setSought]] = [useState({ by: "No.", way: 1 }), useState("")];
  const [[numbers, setNumbers], [shown, setShown]] = [useState([]), useState(ROWS_AT_ONCE)];
  const rows = useMemo(
    () =>
      register.defects
        .filter((one) => includesText(Object.values(one).join(" "), sought))
        .sort((a, b) => order.way * COLUMNS[order.by][0](a, b)),
    [register, order, sought],
  );
  const selected = new Set(numbers);
  const chosen = rows.filter((one) => selected.has(one.number));
  const headings = Object.keys(COLUMNS).filter((name) => register.has_last_visit || name !== "Since last");
  const edit = (defects) => openDialog(DefectDialog, { register, defects, onChange });
  const toggle = ({ number }) =>
    setNumbers(selected.has(number) ? numbers.filter((other) => other !== number) : [...numbers, number]);
  const remove = () =>
    post(
      inProject("register/remove"),
      chosen.map((one) => one.number),
    ).then(onChange);
  const askToRemove = () =>
    openDialog(Dialog, {
      title: `Remove ${counted(chosen.length, "defect")}?`,
      confirm: "Remove",
      onSubmit: remove,
      children: html`<p>A crack is rejected, and an outline removed: Undo in the review brings them back. What was typed in is deleted.</p>`,
    });
  const renderHeading = (name) => html`
    <th aria-sort=${name === order.by ? (order.way > 0 ? "ascending" : "descending") : "none"}>
      <button class="plain" onClick=${() => setOrder({ by: name, way: name === order.by ? -order.way : 1 })}>${name}</button>
    </th>
  `;
  const renderRow = (one) => html`
    <tr key=${one.number} aria-selected=${String(selected.has(one.number))} onDblClick=${() => edit([one])}>
      <td><input type="checkbox" aria-label="Select ${one.number}" checked=${selected.has(one.number)} onChange=${() => toggle(one)} /></td>
      ${headings.map((name) => html`<td dir="auto">${COLUMNS[name][1](one)}</td>`)}
    </tr>
  `;
  const isAll = rows.length > 0 && chosen.length === rows.length;
  return html`
    <div class="bar">
      ${tabs}
      <button disabled=${!chosen.length} onClick=${() => edit(chosen)}>Edit…</button>
      <button disabled=${!chosen.length} onClick=${askToRemove}>Remove…</button>
      <button onClick=${() => edit([])}>Type one in…</button>
      <button onClick=${() => openDialog(RepairsDialog, { register, onChange })}>Repairs…</button>
      <small>${chosen.length ? `${chosen.length} selected` : counted(rows.length, "defect")}${register.total && ` · repairs ${register.total}`}</small>
      <input class="push" type="search" placeholder="Find a defect" aria-label="Find a defect" onInput=${({ target }) => setSought(target.value)} />
    </div>
    <main class="page register">
      ${
        register.defects.length === 0
          ? html`<${Empty} title="No defects are listed"><p>Draw or outline any in the review, or type one in.</p><//>`
          : html`
      <table id="register">
        <thead><tr>
          <th><input type="checkbox" aria-label="Select all" checked=${isAll} onChange=${() => setNumbers(isAll ? [] : rows.map((one) => one.number))} /></th>
          ${headings.map(renderHeading)}
        </tr></thead>
        <tbody>${rows.slice(0, shown).map(renderRow)}</tbody>
      </table>`
      }
      ${rows.length > shown && html`<button onClick=${() => setShown(4 * shown)}>Show more</button>`}
    </main>
  `;
}
