// Copying chosen photos into a project, one after another.

import { get, post, put } from "../lib/api.js";
import { app } from "../lib/app.js";
import { createStore } from "../lib/ui.js";
import { counted } from "../lib/words.js";
import { say, sayError } from "../parts/toast.js";
import { findPhotos, sortIntoElements } from "./choosing.js";

/** `finished` counts the batches, so that lists can follow. */
export const uploads = createStore({ done: 0, total: 0, isCancelled: false, finished: 0 });

window.addEventListener("beforeunload", (event) => uploads.total && event.preventDefault());

export function checkHasPhotos(chosen) {
  if (!findPhotos(chosen).length)
    throw new Error("None of those files is a photo or a video in a format that is read.");
}

async function send(projectId, { path, file }) {
  // The server would refuse it too, but a browser hears that only after it has sent the whole file.
  if (file.size > app.home.largest_bytes)
    throw new Error(`${file.name} is too large to copy. Open its folder instead.`);
  return put(`projects/${projectId}/sources?${new URLSearchParams({ name: path })}`, file);
}

export async function upload(projectId, chosen) {
  checkHasPhotos(chosen);
  if (uploads.total) throw new Error("Photos are still being added. Add these when that is done.");
  const photos = sortIntoElements(findPhotos(chosen), await get(`projects/${projectId}`));
  const [failures, removed] = [[], []];
  uploads.set({ done: 0, total: photos.length, isCancelled: false });
  for (const photo of photos) {
    if (uploads.isCancelled) break;
    await send(projectId, photo).then(
      (saved) => saved.is_removed && removed.push(saved.name),
      (error) => failures.push(error.message),
    );
    uploads.set({ done: uploads.done + 1 });
  }
  if (removed.length) await post(`projects/${projectId}/sources/restore`, removed).catch(sayError);
  const sent = new Set(photos.map(({ file }) => file));
  const others = chosen.filter(({ file }) => !sent.has(file)).map(({ file }) => file.name);
  const passedOver = others.length ? ` Passed over ${counted(others.length, "other file")}, such as ${others[0]}.` : "";
  const added = `Added ${counted(uploads.done - failures.length, "photo")}.${passedOver}`;
  if (failures.length)
    sayError(new Error(`${added} ${counted(failures.length, "photo")} could not be added. ${failures[0]}`));
  else say(added);
  uploads.set({ total: 0, finished: uploads.finished + 1 });
}
