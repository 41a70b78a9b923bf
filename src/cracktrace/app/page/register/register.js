// The fifth step: every defect in one table, and the drawings that show where each is.

import { get } from "../lib/api.js";
import { html, useState } from "../lib/ui.js";
import { Tabs, Waiting } from "../parts/fields.js";
import { useLoaded } from "../parts/loading.js";
import { usePublished } from "../project/published.js";
import { inProject, refreshProject } from "../project/state.js";
import { Drawings } from "./drawings.js";
import { DefectTable } from "./table.js";

function Loaded() {
  const [[tab, setTab], [changes, setChanges]] = [useState("table"), useState(0)];
  const register = useLoaded(() => get(inProject("register")), [changes]);
  if (!register) return html`<${Waiting}>Listing the defects…<//>`;
  function onChange() {
    setChanges((count) => count + 1);
    refreshProject(); // A grade may settle a question of the review.
  }
  const Screen = tab === "table" ? DefectTable : Drawings;
  const tabs = html`<${Tabs} labels=${{ table: "Register", drawings: "Drawings" }} chosen=${tab} onChoose=${setTab} />`;
  return html`<div class="screen"><${Screen} register=${register} tabs=${tabs} onChange=${onChange} /></div>`;
}

export function Register() {
  return usePublished().placeholder ?? html`<${Loaded} />`;
}
