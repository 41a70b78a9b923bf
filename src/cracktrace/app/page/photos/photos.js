// The first step: a project's photos, by element.

import { get, post } from "../lib/api.js";
import { linkTo } from "../lib/app.js";
import { html, useEffect, useMemo, useState } from "../lib/ui.js";
import { counted, includesText } from "../lib/words.js";
import { openDialog } from "../parts/dialog.js";
import { Empty, PhotoSearch } from "../parts/fields.js";
import { reporting } from "../parts/toast.js";
import { current, inProject, refreshProject } from "../project/state.js";
import { ChooseButtons, DropZone, Invitation } from "./choosing.js";
import { ElementDialog, MoveDialog, RemoveDialog, ViewDialog } from "./dialogs.js";
import { Element } from "./element.js";
import { upload, uploads } from "./uploading.js";

const ELEMENTS_AT_ONCE = 20;
const REMOVED_SHOWN = 200;

const addPhotos = (chosen) => upload(current.project.id, chosen);

function Removed({ names, views, onRestore }) {
  if (!names.length) return null;
  const renderRow = (name) => html`
    <p class="listed"><bdi>${name}${name in views && ` (general view: ${views[name]})`}</bdi><button class="link" onClick=${() => onRestore([name])}>Restore</button></p>
  `;
  return html`
    <section id="removed" class="card stack">
      <header>
        <h2>${Object.keys(views).length ? "Not measured" : "Removed"}</h2>
        <small>${counted(names.length, "photo")}, in no figure. Their reviews are kept.</small>
        <button class="link" onClick=${() => onRestore(names)}>Restore all</button>
      </header>
      ${names.slice(0, REMOVED_SHOWN).map(renderRow)}
    </section>
  `;
}

export function Photos() {
  const { project } = current.use();
  const { finished, total } = uploads.use();
  const [sources, setSources] = useState(null);
  const [selection, setSelection] = useState([]);
  const [sought, setSought] = useState("");
  const [shown, setShown] = useState(ELEMENTS_AT_ONCE);
  const [removed, setRemoved] = useState([]);
  const [views, setViews] = useState({});
  async function load() {
    setViews(await get(inProject("sources/views")));
    const [kept, out] = await Promise.all([get(inProject("sources")), get(inProject("sources/removed"))]);
    setSources(kept);
    setRemoved(out);
    await refreshProject();
  }
  useEffect(() => void reporting(load)(), [finished, project.job?.is_running]);
  const elements = useMemo(() => Map.groupBy(sources ?? [], ([, element]) => element), [sources]);
  const namesIn = (element) => elements.get(element).map(([name]) => name);

  async function change(what, body) {
    await post(inProject(`sources/${what}`), body);
    setSelection([]);
    await load();
  }
  const move = (element, names = selection) => change("move", { names, element });
  async function describe(element, name, spec) {
    // Where it is merged into another, the details of that one stand.
    await post(inProject("sources/element"), { element, spec });
    await (name === element ? load() : move(name, namesIn(element)));
  }

  if (!sources) return null;
  if (!sources.length && !removed.length) {
    if (total) return html`<${Empty} title="Adding the photos…" />`;
    if (project.takes_uploads)
      return html`<main class="page"><${Invitation} title="Drop this project's photos here" onChoose=${addPhotos} /></main>`;
    return html`<${Empty} title="There are no photos here"><p>${project.source ?? project.folder}</p><//>`;
  }
  const matching = [...elements.keys()]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((element) => [element, namesIn(element).filter((name) => includesText(`${element} ${name}`, sought))])
    .filter(([, names]) => names.length);
  const count = selection.length;
  const askToMove = () => openDialog(MoveDialog, { count, elements: [...elements.keys()], onMove: move });
  const askToRemove = () => openDialog(RemoveDialog, { count, onRemove: () => change("remove", selection) });
  const askToShow = () =>
    openDialog(ViewDialog, { count, onShow: (caption) => change("show", { names: selection, caption }) });
  const askToDescribe = (element) =>
    openDialog(ElementDialog, {
      element,
      spec: project.plan.elements[element],
      onSave: (...typed) => describe(element, ...typed),
    });
  const inAll = `${counted(sources.length, "photo")} in ${counted(elements.size, "element")}`;
  return html`
    <${DropZone} className="screen" onChoose=${addPhotos}>
      <div class="bar">
        ${project.takes_uploads && html`<${ChooseButtons} onChoose=${addPhotos} />`}
        <button disabled=${!count} onClick=${askToMove}>Move to element…</button>
        <button disabled=${!count} onClick=${askToShow}>General view…</button>
        <button disabled=${!count} onClick=${askToRemove}>Remove…</button>
        <small>${count ? `${count.toLocaleString("en")} selected` : inAll}</small>
        <${PhotoSearch} class="push" onSearch=${setSought} />
        <a class="button primary" href=${linkTo(project.id, "setup")}>Next: set up</a>
      </div>
      <main class="page">
        ${matching.slice(0, shown).map(
          ([element, names]) => html`
            <${Element}
              key=${element}
              element=${element}
              names=${names}
              selection=${selection}
              onSelect=${(chosen) => setSelection([...new Set(chosen)])}
              onMoveHere=${reporting(() => move(element))}
              onDescribe=${() => askToDescribe(element)}
            />
          `,
        )}
        ${matching.length > shown && html`<button onClick=${() => setShown(4 * shown)}>Show more elements</button>`}
        <${Removed} names=${removed} views=${views} onRestore=${reporting((names) => change("restore", names))} />
      </main>
    <//>
  `;
}
