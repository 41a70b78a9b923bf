// The first screen: start a project, or go back to one.

import { get, post } from "../lib/api.js";
import { app, goTo, linkTo } from "../lib/app.js";
import { html, useEffect, useState } from "../lib/ui.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Field } from "../parts/fields.js";
import { FolderDialog } from "../parts/folder_dialog.js";
import { Icon } from "../parts/icons.js";
import { useLoaded } from "../parts/loading.js";
import { reporting } from "../parts/toast.js";
import { findTopFolder, Invitation, isEarlierWork } from "../photos/choosing.js";
import { checkHasPhotos, upload } from "../photos/uploading.js";
import { MarkerDialog } from "./marker.js";

function NameDialog({ chosen }) {
  const folder = findTopFolder(chosen);
  async function create({ name }) {
    const { id } = await post("projects", { name });
    reporting(upload)(id, chosen);
    goTo(id, "photos");
  }
  return html`
    <${Dialog} title="New project" confirm="Create" onSubmit=${create}>
      <${Field}
        label="Name"
        name="name"
        value=${folder}
        placeholder="such as Mill Road bridge, 2026"
        hint="It is kept in ${app.home.folder}"
        maxlength="200"
        required
        autofocus
      />
    <//>
  `;
}

const askToOpen = (about) =>
  openDialog(FolderDialog, {
    title: "Open a folder",
    about,
    onChoose: async (path) => goTo((await post("folders", { path })).id),
  });

const openFolder = () =>
  askToOpen(
    "A project, a results folder, or a folder of photos. Photos are read where they are, and none is copied or changed.",
  );

function startProject(chosen) {
  if (isEarlierWork(chosen))
    return askToOpen(`${findTopFolder(chosen)} holds earlier work. To open it with its review, show where it is.`);
  checkHasPhotos(chosen);
  openDialog(NameDialog, { chosen });
}

let demo = null;

/** A double click makes one. */
const startDemo = reporting(async () => goTo((await (demo ??= post("demo")).finally(() => (demo = null))).id));

const Start = ({ icon, title, about, onClick }) => html`
  <button class="start" onClick=${onClick}><${Icon} name=${icon} /><b>${title}</b><small>${about}</small></button>
`;

const Recent = ({ project, onForget }) => html`
  <li>
    <a href=${linkTo(project.id)}>
      <b><bdi>${project.name}</bdi></b>
      <time>${new Date(project.changed).toLocaleDateString(undefined, { dateStyle: "medium" })}</time>
      <small title=${project.folder}>${project.folder}</small>
    </a>
    <button class="plain" title="Take it off this list. Its folder stays." aria-label="Take off the list" onClick=${onForget}>
      <${Icon} name="close" />
    </button>
  </li>
`;

export function Home() {
  const { home } = app.use();
  const [forgotten, setForgotten] = useState(null);
  const recent = useLoaded(() => get("recent"), [forgotten]);
  const forget = reporting(({ id }) => post("recent/forget", { project_id: id }).then(() => setForgotten(id)));
  useEffect(() => void (document.title = "cracktrace"), []);
  return html`
    <header class="top">
      <span class="brand"><img src="icon.svg" alt="" />cracktrace</span>
      <small class="push">Version ${home.version} · works offline</small>
    </header>
    <main class="page home">
      <section>
        <h1>From photos to a crack report</h1>
        <${Invitation} title="Drop photos here to start a project" onChoose=${startProject} />
        <div class="starts">
          <${Start} icon="play" title="Try the demo" about="Photos with known cracks" onClick=${startDemo} />
          <${Start}
            icon="folder"
            title="Open a folder"
            about="Photos or results, where they are"
            onClick=${openFolder}
          />
          <${Start}
            icon="marker"
            title="Print the marker card"
            about="It gives photos their scale"
            onClick=${() => openDialog(MarkerDialog)}
          />
        </div>
      </section>
      <section class="card recent">
        <h2>Recent projects</h2>
        <ol>${recent?.map((project) => html`<${Recent} project=${project} onForget=${() => forget(project)} />`)}</ol>
        ${recent?.length === 0 && html`<p class="quiet">None yet.</p>`}
      </section>
    </main>
  `;
}
