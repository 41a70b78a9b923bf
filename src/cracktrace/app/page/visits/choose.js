// Choosing the earlier visit.

import { get, post } from "../lib/api.js";
import { app } from "../lib/app.js";
import { html } from "../lib/ui.js";
import { openDialog } from "../parts/dialog.js";
import { FolderDialog } from "../parts/folder_dialog.js";
import { Icon } from "../parts/icons.js";
import { useLoaded } from "../parts/loading.js";
import { reporting } from "../parts/toast.js";
import { changeProject } from "../project/state.js";

const compareWith = (earlier) =>
  changeProject("comparison", { earlier, starts_from_it: document.getElementById("start-from").checked });

const askForFolder = () =>
  openDialog(FolderDialog, {
    title: "The earlier visit",
    about: "Its project or its results folder. Nothing in it is changed.",
    onChoose: async (path) => compareWith((await post("folders", { path })).id),
  });

export function ChooseVisit({ onBack }) {
  const others = useLoaded(() => get("recent"), [])?.filter((one) => one.has_results && one.id !== app.projectId);
  return html`
    <main class="page">
      <section class="card stack choose-visit">
        <h2>Compare with an earlier visit</h2>
        <p class="quiet">
          Photos are paired by what they show, whatever their names or cameras. You then see which cracks are new, longer or wider.
        </p>
        <label class="check">
          <input type="checkbox" id="start-from" defaultChecked=${!onBack} />Start from it: take over its numbers, set-up, scales, rejected lines and drawings
        </label>
        ${others?.map(
          (one) => html`
            <button class="start" onClick=${reporting(() => compareWith(one.id))}>
              <${Icon} name="folder" /><b><bdi>${one.name}</bdi></b><small>${one.folder}</small>
            </button>
          `,
        )}
        <div class="buttons">
          <button onClick=${askForFolder}>${others?.length ? "Another folder…" : "Choose its folder…"}</button>
          ${onBack && html`<button onClick=${onBack}>Back to the comparison</button>`}
        </div>
      </section>
    </main>
  `;
}
