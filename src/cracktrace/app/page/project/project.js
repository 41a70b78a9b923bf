// A project's frame: its steps, and the screen of the one that is chosen.

import { Elements } from "../elements/elements.js";
import { app, linkTo, replaceRoute } from "../lib/app.js";
import { html, useEffect, useState, useWindowEvent } from "../lib/ui.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Empty, Field, Waiting } from "../parts/fields.js";
import { say } from "../parts/toast.js";
import { Photos } from "../photos/photos.js";
import { Register } from "../register/register.js";
import { Report } from "../report/report.js";
import { Review } from "../review/review.js";
import { Road } from "../road/road.js";
import { Setup } from "../setup/setup.js";
import { Visits } from "../visits/visits.js";
import { JobNotice, Progress } from "./progress.js";
import { changeProject, current, hasResults, isBusy, refreshProject } from "./state.js";

const POLL_MS = 700;
const STEPS = {
  photos: { label: "Photos", Screen: Photos },
  setup: { label: "Set up", Screen: Setup },
  review: { label: "Review", Screen: Review, needsResults: true },
  road: { label: "Road", Screen: Road, needsResults: true, isOffered: (project) => project.plan.road },
  elements: { label: "Elements", Screen: Elements, needsResults: true },
  defects: { label: "Defects", Screen: Register, needsResults: true },
  compare: { label: "Compare", Screen: Visits, needsResults: true },
  report: { label: "Report", Screen: Report, needsResults: true },
};

function Steps({ project, step }) {
  const offered = Object.entries(STEPS).filter(([, { isOffered }]) => !isOffered || isOffered(project));
  const badges = { review: project.counts?.required };
  return html`
    <nav class="steps">
      ${offered.map(
        ([name, { label }]) => html`
          <a
            href=${linkTo(project.id, name)}
            aria-current=${name === step ? "step" : "false"}
            onClick=${(event) => (say(null), event.currentTarget.blur())}
          >
            ${label}${badges[name] > 0 && html`<b class="badge" title="Decisions to make">${badges[name].toLocaleString("en")}</b>`}
          </a>
        `,
      )}
    </nav>
  `;
}

const RenameDialog = ({ name }) => html`
  <${Dialog} title="Rename the project" onSubmit=${(typed) => changeProject("name", typed)}>
    <${Field} label="Name" name="name" value=${name} hint="Its folder keeps its name." maxlength="200" required autofocus />
  <//>
`;

function NoResults({ project }) {
  if (isBusy(project))
    return html`<${Waiting}>${project.job.title}. You can review the first photo as soon as it is done.<//>`;
  return html`
    <${Empty} title=${project.counts?.failed ? "No photo could be inspected" : "Nothing is inspected yet"}>
      <p>${project.counts?.first_error ?? "Add photos, choose their scale and standard, and inspect them."}</p>
      <a class="button primary" href=${linkTo(project.id, project.files ? "setup" : "photos")}>
        ${project.files ? "Go to the set-up" : "Add photos"}
      </a>
    <//>
  `;
}

export function Project() {
  const [{ step, projectId }, state] = [app.use(), current.use()];
  const project = state.project?.id === projectId ? state.project : null;
  const [failure, setFailure] = useState(null);
  const refresh = () => refreshProject().then(() => setFailure(null), setFailure);
  useEffect(() => void refresh(), []);
  useWindowEvent("focus", refresh);
  useEffect(() => {
    if (!project) return;
    document.title = `${project.name} · cracktrace`;
    const isCounting = project.counts && !project.counts.is_complete;
    const timer = (isBusy(project) || isCounting) && setTimeout(refresh, isCounting ? POLL_MS / 4 : POLL_MS);
    return () => clearTimeout(timer);
  }, [project]);
  useEffect(() => {
    if (project && !STEPS[step]) replaceRoute(projectId, hasResults(project) || isBusy(project) ? "review" : "photos");
  }, [project, step]);

  const { Screen, needsResults } = STEPS[step] ?? {};
  return html`
    <header class="top">
      <a class="brand" href=${linkTo()} title="All projects" onClick=${() => say(null)}>
        <img src="icon.svg" alt="cracktrace: all projects" />
      </a>
      <h1 title=${project?.folder} onClick=${() => project?.is_results_only === false && openDialog(RenameDialog, project)}>
        <bdi>${project?.name}</bdi>
      </h1>
      ${project && html`<${Steps} project=${project} step=${step} /><div class="status"><${Progress} /></div>`}
    </header>
    ${failure && html`<div class="notice banner error" role="alert">${failure.message}</div>`}
    ${project && html`<${JobNotice} />`}
    ${project && Screen && (needsResults && !hasResults(project) ? html`<${NoResults} project=${project} />` : html`<${Screen} />`)}
  `;
}
