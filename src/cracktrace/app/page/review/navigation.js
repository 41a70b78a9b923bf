// Going to a photo, a crack or a place in the queue. Whatever is selected is brought into view.

import { get, pictureUrl } from "../lib/api.js";
import { app, replaceRoute } from "../lib/app.js";
import { say } from "../parts/toast.js";
import { inProject } from "../project/state.js";
import { boxOf, extentOf, grown } from "./geometry.js";
import { chosenCrack, findCrack, listedEntries, ORDERS, placeInQueue, review, sketch } from "./state.js";

// A close-up shows this far round a reading, or this many of its widths.
const CLOSE_UP_PX = 170;
const CLOSE_UP_WIDTHS = 9;

export const tileUrl = (photo, ...tile) =>
  pictureUrl(inProject(`photos/${photo.id}/tiles/${tile.join("/")}`), { v: photo.version });

export async function loadQueue() {
  const { items, history } = await get(inProject("queue"));
  review.set({ queue: items, history });
}

/** Photos keep their places unless `resort` is set, so that none slips away under an edit. */
export async function loadEntries({ resort = false } = {}) {
  const entries = (await get(inProject("photos"))).sort(ORDERS[review.order][1]);
  const places = new Map(resort ? [] : review.entries.filter((entry) => entry.reviewed).map(({ id }, at) => [id, at]));
  const placeOf = ({ id }) => places.get(id) ?? entries.length;
  review.set({ entries: entries.sort((a, b) => placeOf(a) - placeOf(b)) });
}

export async function showPhoto(photo) {
  const { viewer, photo: before, selected } = review;
  if (!viewer) return;
  if (photo.id === before?.id && photo.version === before.version) {
    return review.set({
      photo,
      selected: selected.filter((number) => photo.cracks.some((crack) => crack.number === number)),
    });
  }
  sketch.reset();
  review.set({ photo, selected: [], finding: null });
  await viewer.openTiles(photo.size, (...tile) => tileUrl(photo, ...tile));
  noteAddress();
}

const noteAddress = () =>
  app.step === "review" &&
  replaceRoute(app.projectId, "review", ...(review.mode === "photos" && review.photo ? [review.photo.id] : []));

export async function loadPhoto(id) {
  const { viewer } = review;
  const photo = await get(inProject(`photos/${id}`));
  if (review.viewer === viewer) await showPhoto(photo);
}

export const select = (numbers, finding = null) =>
  review.set({ selected: numbers.filter(findCrack), finding, lastVerdict: null });

export function zoomToReading({ place, reading }) {
  const reachPx = Math.max(CLOSE_UP_PX, CLOSE_UP_WIDTHS * (reading?.width_px ?? 0));
  review.viewer.show(grown([...place, ...place], Math.min(reachPx, Math.min(...review.photo.size) / 2)));
}

export function zoomToLines(lines) {
  const box = boxOf(lines.flat());
  review.viewer.show(grown(box, Math.max(CLOSE_UP_PX - extentOf(box) / 2, extentOf(box) / 8)));
}

/** Select a crack, and move the view only if it is out of sight. */
export function reveal(crack) {
  select(crack ? [crack.number] : []);
  if (crack && !review.viewer.isInView(crack.place)) zoomToLines(crack.branches);
}

export async function openPhoto(id) {
  await loadPhoto(id);
  review.viewer.show();
  reveal(review.photo.cracks.find((crack) => crack.is_open) ?? review.photo.cracks[0]);
}

export async function openQueued(place) {
  const item = review.queue[Math.min(place, review.queue.length - 1)];
  if (!item) return select([]);
  await loadPhoto(item.photo);
  select([item.crack]);
  review.set({ place: review.queue.indexOf(item) });
  const crack = chosenCrack();
  if (crack && item.is_required) zoomToReading(crack);
  else if (crack) zoomToLines(crack.branches);
  await review.viewer.whenDrawn();
  const next = review.queue.slice(review.place).find(({ photo }) => photo !== item.photo);
  // The server decodes the next photo while this one is looked at.
  if (next) new Image().src = pictureUrl(inProject(`photos/${next.photo}/tiles/0/0/0`), { v: Date.now() });
}

export async function stepPhoto(by) {
  const entries = listedEntries().filter(({ status }) => status === "ok");
  const next = entries[entries.findIndex(({ id }) => id === review.photo?.id) + by];
  if (next) await openPhoto(next.id);
  else say(by > 0 ? "That was the last photo in the list. Every edit is saved." : "This is the first photo.");
}

export function stepCrack(by) {
  const { cracks } = review.photo;
  reveal(cracks[cracks.indexOf(chosenCrack()) + by] ?? chosenCrack() ?? cracks[0]);
}

export const stepQueue = (by) => openQueued(placeInQueue() < 0 ? review.place : Math.max(0, placeInQueue() + by));

export async function setMode(mode, photoId = review.photo?.id) {
  review.set({ mode });
  if (mode === "photos") {
    await loadEntries({ resort: true });
    const entry = review.entries.find(({ id, status }) => status === "ok" && (id === photoId || !photoId));
    if (photoId < 0 && photoId !== review.photo?.id) await openPhoto(photoId);
    else if (entry && entry.id !== review.photo?.id) await openPhoto(entry.id);
    else review.viewer.show();
  } else {
    await loadQueue();
    await openQueued(review.place);
  }
  noteAddress();
}
