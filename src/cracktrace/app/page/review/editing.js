// Sending edits, undoing and redoing them, and saying what each one did.

import { post } from "../lib/api.js";
import { app, goTo } from "../lib/app.js";
import { openDialog } from "../parts/dialog.js";
import { say, sayError } from "../parts/toast.js";
import { current, inProject, refreshProject } from "../project/state.js";
import * as go from "./navigation.js";
import { RejectDialog } from "./reject_dialog.js";
import { chosenCrack, DROPPED, findCrack, inTurn, placeInQueue, review, waiting } from "./state.js";

/** Run an action in its turn, and tell of its failure, unless that is only for leaving the review. */
export function act(action, kind) {
  const { viewer } = review;
  const isWanted = () => review.viewer === viewer;
  return inTurn(() => isWanted() && action(), kind).catch(
    (error) => error !== DROPPED && (isWanted() || error.status) && sayError(error),
  );
}

const isAllQueued = () => current.project.counts.is_complete && !current.project.counts.pending;

async function followUp() {
  refreshProject().catch(sayError);
  if (review.mode === "photos") go.loadEntries().catch(sayError);
  else await go.loadQueue();
}

async function send(path, body) {
  try {
    const { step, photo, history } = await post(inProject(path), body);
    review.set({ history });
    await go.showPhoto(photo);
    return step;
  } catch (error) {
    if (error.status === 409) await Promise.all([go.loadPhoto(review.photo.id), go.loadQueue()]);
    throw error;
  }
}

const sendEdit = (change) => send(`photos/${review.photo.id}`, { revision: review.photo.revision, edit: change });

function wordOutcome(step, { withFigures }) {
  const crack = withFigures && step.cracks.length === 1 && findCrack(step.cracks[0]);
  const width = crack && (/\d/.test(crack.width) ? `${crack.width} wide` : `its width is ${crack.width}`);
  const figures = crack && crack.review !== "rejected" && `It is now ${crack.length} long, and ${width}.`;
  return [`${step.description}.`, step.remark, figures].filter(Boolean).join(" ");
}

/** Make an edit, and select the cracks that it concerns. */
export async function edit(change, { withFigures = false } = {}) {
  const step = await sendEdit(change);
  go.select(step.cracks);
  say(wordOutcome(step, { withFigures }));
  await followUp();
}

export const reshape = (change) => edit(change, { withFigures: true });

export async function writeNote({ photo, crack }, text) {
  const before = { id: review.photo.id, place: placeInQueue(), selected: review.selected };
  if (photo !== before.id) await go.loadPhoto(photo);
  say(`${(await sendEdit({ kind: "note", crack, text })).description}.`);
  if (photo !== before.id)
    await (review.mode === "queue" && before.place >= 0 ? go.openQueued(before.place) : go.openPhoto(before.id));
}

async function goOnFrom(number, place) {
  if (review.mode === "queue") {
    const next = place < 0 ? review.place : place;
    // What was passed over, or came in above during a run, goes before what is only doubtful.
    return go.openQueued(review.queue[next]?.is_required || !review.queue[0]?.is_required ? next : 0);
  }
  const open = review.photo.cracks.filter((crack) => crack.is_open);
  const isStillOpen = findCrack(number)?.is_open;
  go.reveal((!isStillOpen && (open.find((crack) => crack.number > number) ?? open[0])) || findCrack(number));
}

async function giveVerdict(kind, isConfirmed = false) {
  const [crack, place, { selected, photo }] = [chosenCrack(), placeInQueue(), review];
  if (!selected.length || (kind === "dismiss" && !crack)) return;
  if (crack && !review.viewer.isInView(crack.place)) {
    go.zoomToReading(crack);
    return say(`Crack ${crack.number} was out of view. Here it is: press the key again.`);
  }
  const wholes = kind === "reject" && !isConfirmed ? selected.map((number) => findCrack(number).whole) : [];
  if (wholes.some(Boolean))
    return openDialog(RejectDialog, {
      wholes: wholes.filter(Boolean),
      onReject: () => inTurn(() => giveVerdict(kind, true)),
    });
  const wasRequired = review.queue[0]?.is_required;
  const step = await sendEdit(kind === "dismiss" ? { kind, crack: crack.number } : { kind, cracks: selected });
  await followUp();
  if (review.mode === "queue" && wasRequired && !review.queue[0]?.is_required && isAllQueued()) {
    say(`${step.description}. All that decides a grade is now reviewed.`, [
      "Open the report",
      () => goTo(app.projectId, "report"),
    ]);
  } else {
    say(`${step.description}.${crack ? " N adds a note to it, and U undoes." : ""}`);
  }
  if (!crack) return;
  await goOnFrom(crack.number, place);
  review.set({ lastVerdict: { photo: photo.id, crack: crack.number, note: crack.note } });
}

/** A verdict that follows another at once would fall on a crack that nobody has seen yet. */
export const judge = (kind) => waiting.at(-1) === "verdict" || act(() => giveVerdict(kind), "verdict");

export const acceptRest = () =>
  waiting.at(-1) === "verdict" || act(() => edit({ kind: "done" }).then(() => go.stepPhoto(1)), "verdict");

/** Undo or redo, and go back to where that was done. */
export async function retrace(way) {
  const step = await send(`history/${way}`, { step: review.history[way]?.number ?? null, shown: review.photo.id });
  await followUp();
  go.select(step.cracks);
  const [crack, place] = [chosenCrack(), placeInQueue()];
  if (review.mode === "queue" && place >= 0 && !step.xy) await go.openQueued(place);
  else if (step.xy && !review.viewer.isInView(step.xy)) go.zoomToReading({ place: step.xy });
  else if (crack && !step.xy) go.reveal(crack);
  say(`${way === "undo" ? "Undone" : "Redone"}: ${step.description}.`);
}
