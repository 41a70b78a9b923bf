// The third step: the photo with its tools, between the lists and the panel.

import { app } from "../lib/app.js";
import { html, useEffect, useWindowEvent } from "../lib/ui.js";
import { isDialogOpen } from "../parts/dialog.js";
import { Tabs } from "../parts/fields.js";
import { Icon } from "../parts/icons.js";
import { sayError } from "../parts/toast.js";
import { Picture } from "../parts/viewer.js";
import { current, isBusy } from "../project/state.js";
import { COMMANDS, onKeyDown, onKeyUp, releaseFocus, run } from "./commands.js";
import { act } from "./editing.js";
import { CrackList, PhotoList } from "./lists.js";
import * as go from "./navigation.js";
import { Overlay, Sketch } from "./overlay.js";
import { Panel } from "./panel.js";
import { Queue } from "./queue.js";
import { placeInQueue, review, waiting } from "./state.js";
import { gestures, TOOLS } from "./tools.js";

function ToolButton({ name, icon = name, label, title = COMMANDS[name][1], isPressed, disabled }) {
  const pressed = isPressed === undefined ? {} : { "aria-pressed": String(isPressed) };
  return html`
    <button
      id="tool-${name}"
      title="${title} (${COMMANDS[name][0][0]})"
      aria-label=${label ?? title}
      disabled=${disabled}
      onClick=${() => run(name)}
      ...${pressed}
    >
      <${Icon} name=${icon} />${label && html`<span>${label}</span>`}
    </button>
  `;
}

function Toolbar() {
  const { tool, history, showsTracing } = review.use();
  const tools = Object.entries(TOOLS).map(
    ([name, { label }]) =>
      html`<${ToolButton} name=${name} label=${label} title=${label} isPressed=${name === tool} />`,
  );
  function retrace(way, verb) {
    const title = history[way] ? `${verb}: ${history[way].description}` : verb;
    return html`<${ToolButton} name=${way} title=${title} disabled=${!history[way]} />`;
  }
  return html`
    <div class="toolbar" role="toolbar">
      ${tools.slice(0, 5)}<${ToolButton} name="join" label="Join" />${tools.slice(5)}
      <span class="push" />${retrace("undo", "Undo")}${retrace("redo", "Redo")}
      <${ToolButton} name="tracing" icon="eye" isPressed=${!showsTracing} />
      <${ToolButton} name="fit" title="Fit the photo" />
      <${ToolButton} name="help" title="Keys" />
    </div>
  `;
}

function Lists() {
  const { mode } = review.use();
  const choose = (name) => act(() => go.setMode(name));
  return html`
    <nav class="lists">
      <${Tabs} labels=${{ queue: "Queue", photos: "Photos" }} chosen=${mode} onChoose=${choose} />
      ${mode === "queue" ? html`<${Queue} />` : html`<${PhotoList} /><${CrackList} />`}
    </nav>
  `;
}

async function begin(photoId) {
  const mayFill = isBusy(current.project);
  await go.loadQueue();
  if (!photoId && review.queue.length) return go.openQueued(0);
  await go.setMode("photos", photoId);
  if (!photoId && mayFill) await go.setMode("queue");
}

const isIdle = () => review.mode === "queue" && review.tool === "select" && !review.selected.length && !isDialogOpen();

/** Take in what a run has added, without moving on a reviewer who is at work. */
async function followRun(isFinished) {
  const [wasQueued, wasEmpty, placeBefore] = [placeInQueue() >= 0, !review.queue.length, review.place];
  await Promise.all([go.loadQueue(), review.mode === "photos" && go.loadEntries({ resort: isFinished })]);
  if (wasEmpty && review.queue.length) await act(() => isIdle() && go.openQueued(0));
  if (!isFinished || !review.photo) return;
  // The crack in view may have turned out to be one that another photo shows better, or not the worst.
  const isUntouched = !review.history.undo && review.tool === "select" && placeBefore === 0;
  const hasMoved = () => review.mode === "queue" && wasQueued && (placeInQueue() < 0 || isUntouched) && !isDialogOpen();
  await act(() => (hasMoved() ? go.openQueued(0) : go.loadPhoto(review.photo.id)));
}

export function Review() {
  const [{ project }, { tool, viewer }] = [current.use(), review.use()];
  const { inspected, required, is_complete: isComplete } = project.counts;
  useWindowEvent("keydown", onKeyDown);
  useWindowEvent("keyup", onKeyUp);
  useWindowEvent("beforeunload", (event) => waiting.length && event.preventDefault());
  useEffect(() => {
    act(() => begin(Number(app.detail) || undefined));
    return review.reset;
  }, []);
  useEffect(() => {
    if (review.photo) followRun(!isBusy(project) && isComplete).catch(sayError);
  }, [inspected, isBusy(project), isComplete || required]);
  return html`
    <div class="review" onClick=${releaseFocus}>
      <${Lists} />
      <main class="stage">
        <${Toolbar} />
        <${Picture}
          className=${tool === "select" ? "" : "pointing"}
          gestures=${viewer ? gestures : {}}
          onReady=${(ready) => review.set({ viewer: ready })}
        >
          <${Overlay} /><${Sketch} />
        <//>
        ${TOOLS[tool].hint && html`<p class="hint">${TOOLS[tool].hint} <kbd>Esc</kbd> ends.</p>`}
      </main>
      <${Panel} />
    </div>
  `;
}
