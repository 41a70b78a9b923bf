// Files that are chosen or dropped, each as its path below what was chosen and the file itself.

import { app } from "../lib/app.js";
import { classes, html, useRef, useState } from "../lib/ui.js";
import { Icon } from "../parts/icons.js";
import { reporting } from "../parts/toast.js";

async function readEntry(entry) {
  if (entry.isFile) {
    return [{ path: entry.fullPath.slice(1), file: await new Promise((...then) => entry.file(...then)) }];
  }
  const [reader, found] = [entry.createReader(), []];
  // A reader gives at most 100 at a time.
  for (let some; (some = await new Promise((...then) => reader.readEntries(...then))).length;) {
    found.push(await Promise.all(some.map(readEntry)));
  }
  return found.flat(2);
}

async function readDropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(readEntry))).flat() : readChosen(files);
}

const readChosen = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/** Return the name of the one folder that holds them all, if there is one. */
export function findTopFolder(chosen) {
  const tops = new Set(chosen.map(({ path }) => (path.includes("/") ? path.split("/")[0] : "")));
  return tops.size === 1 ? [...tops][0] : "";
}

/** Whether the chosen folder is a project or a results folder, whose review a copy of its photos would lack. */
export function isEarlierWork(chosen) {
  const [top, { project, database }] = [findTopFolder(chosen), app.home.own_names];
  return chosen.some(({ path }) => path === `${top}/${project}` || path === `${top}/${database}`);
}

/** Leave out other files, and the masks and previews of any results folder among them. */
export function findPhotos(chosen) {
  const { database, pictures } = app.home.own_names;
  const outputs = chosen
    .filter(({ file }) => file.name === database)
    .flatMap(({ path }) => pictures.map((folder) => `${path.slice(0, -database.length)}${folder}/`));
  return chosen.filter((one) => isPhoto(one) && !outputs.some((folder) => one.path.startsWith(folder)));
}

/** A folder of several folders is a whole job if it starts the project, or has its name. Any other is one element. */
export function sortIntoElements(photos, { name, files }) {
  const [top, parts] = [findTopFolder(photos), photos.map(({ path }) => path.split("/"))];
  const folders = new Set(parts.map((own) => (own.length > 2 ? own[1] : "")));
  const isJob = top && folders.size > 1 && (!files || top === name);
  return photos.map(({ path, file }) => ({ path: isJob ? path.slice(top.length + 1) : path, file }));
}

function isPhoto({ path }) {
  const isHidden = path.split("/").some((part) => part.startsWith("."));
  return !isHidden && app.home.suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));
}

export function DropZone({ onChoose, className = "", children }) {
  const [isOver, setOver] = useState(false);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const drop = reporting(async (event) => {
    setOver(false);
    if (hasFiles(event)) await onChoose(await readDropped(event.dataTransfer));
  });
  return html`
    <div
      class="${className} ${classes({ over: isOver })}"
      onDragOver=${(event) => setOver(hasFiles(event))}
      onDragLeave=${() => setOver(false)}
      onDrop=${drop}
    >
      ${children}
    </div>
  `;
}

export function ChooseButtons({ onChoose, isPrimary }) {
  const [files, folder] = [useRef(), useRef()];
  const take = reporting(async ({ target }) => {
    const chosen = readChosen(target.files);
    target.value = "";
    if (chosen.length) await onChoose(chosen);
  });
  return html`
    <button class=${classes({ primary: isPrimary })} onClick=${() => files.current.click()}>
      <${Icon} name="photos" />Choose photos
    </button>
    <button onClick=${() => folder.current.click()}><${Icon} name="folder" />Choose a folder</button>
    <input
      ref=${files}
      id="choose-files"
      type="file"
      multiple
      accept=${app.home.suffixes.join()}
      hidden
      onChange=${take}
    />
    <input ref=${folder} id="choose-folder" type="file" webkitdirectory hidden onChange=${take} />
  `;
}

export const Invitation = ({ onChoose, title }) => html`
  <${DropZone} className="drop-zone" onChoose=${onChoose}>
    <${Icon} name="photos" />
    <h2>${title}</h2>
    <p>One folder for each element, such as a pier or a wall, or sort them afterwards.</p>
    <div class="buttons"><${ChooseButtons} onChoose=${onChoose} isPrimary /></div>
    <small>
      Photos, videos and orthomosaics: up to ${app.home.most_files.toLocaleString("en")} files of
      ${" " + app.home.largest_bytes / 1e9} GB each. They are copied into the project, and never leave this computer.
    </small>
  <//>
`;
