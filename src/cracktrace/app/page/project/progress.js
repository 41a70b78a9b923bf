// What is running, and the button that starts or resumes a run.

import { app, goTo } from "../lib/app.js";
import { html, useState } from "../lib/ui.js";
import { counted, timeLeft } from "../lib/words.js";
import { openDialog } from "../parts/dialog.js";
import { FolderDialog } from "../parts/folder_dialog.js";
import { Icon } from "../parts/icons.js";
import { reporting } from "../parts/toast.js";
import { uploads } from "../photos/uploading.js";
import { changeProject, current, hasResults, isBehind, isBusy } from "./state.js";

export async function startRun({ dropMissing = false } = {}) {
  const hasNewPhotos = current.project.uninspected > 0;
  await changeProject("run", { drop_missing: dropMissing });
  if (hasNewPhotos) goTo(app.projectId, "review");
}

export function nameRun(project) {
  if (project.is_cut_short) return "Resume";
  if (hasResults(project) || !project.uninspected) return "Update the results";
  return `Inspect ${counted(project.uninspected, "photo")}`;
}

export const findMovedPhotos = () =>
  openDialog(FolderDialog, {
    title: "Find the photos",
    about: "They are no longer where they were inspected. Name the folder that holds them now.",
    onChoose: (path) => changeProject("moved", { path }).then(() => location.reload()),
  });

function Meter({ title, done, total, left, isCancelled, onCancel }) {
  const count = total ? `${title} ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${title}…`;
  return html`
    <div class="meter" id="progress">
      <small>${isCancelled ? "Stopping…" : [count, left].filter(Boolean).join(" · ")}</small>
      ${done && done < total ? html`<progress max=${total} value=${done} />` : html`<progress key="unknown" />`}
    </div>
    <button disabled=${isCancelled} onClick=${onCancel}>Cancel</button>
  `;
}

export function Progress() {
  const [{ project }, upload] = [current.use(), uploads.use()];
  const { job } = project;
  if (upload.total)
    return html`<${Meter} title="Adding" ...${upload} onCancel=${() => uploads.set({ isCancelled: true })} />`;
  if (isBusy(project)) {
    const cancel = reporting(() => changeProject("cancel"));
    return html`<${Meter} ...${job} left=${job.left_s && timeLeft(job.left_s)} isCancelled=${job.is_cancelled} onCancel=${cancel} />`;
  }
  // A first run starts from the set-up, so that nobody passes over the scale.
  if (!project.counts || !isBehind(project)) return null;
  const start = reporting(() => startRun());
  return html`<button id="run" class="primary" onClick=${start}><${Icon} name="play" />${nameRun(project)}</button>`;
}

const REMEDIES = {
  overwrite: ["Drop their results", reporting(() => startRun({ dropMissing: true }))],
  photos: ["Find the photos…", findMovedPhotos],
};

/** Why the last job failed, and what it passed over. */
export function JobNotice() {
  const { job, counts } = current.use().project;
  const failed = counts?.failed && `${counted(counts.failed, "file")} could not be inspected. ${counts.first_error}`;
  const [dismissed, setDismissed] = useState("");
  const text = job && !job.is_running ? [job.error?.message, ...job.warnings, failed].filter(Boolean).join(" ") : "";
  if (job?.is_running && dismissed) setDismissed("");
  if (!text || text === dismissed) return null;
  const [label, remedy] = REMEDIES[job.error?.remedy] ?? [];
  return html`
    <div class="notice banner ${job.error ? "error" : ""}" role="alert">
      <span>${text}</span>
      ${label && html`<button onClick=${remedy}>${label}</button>`}
      <button class="plain" aria-label="Close" onClick=${() => setDismissed(text)}><${Icon} name="close" /></button>
    </div>
  `;
}
