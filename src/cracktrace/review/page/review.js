// The lists, the keys and the edits. Text is only ever set as text.

import { Viewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const HINTS = {
  draw: "Drag along the missed crack. The line need not be exact. Esc ends drawing.",
  scale: "Click two points whose distance you know. Esc cancels.",
};
const MARKS = { yes: "✓", partly: "…", accepted: "✓", added: "+", rejected: "✕" };

let listing = { photos: [] };
let photo = null;
let chosen = null;
// This tab's edits, latest last, each as the photo's id, and the revision that the last one left.
let edited = [];
const leftAt = new Map();
// From the note's focus until it is saved, no reply may overwrite what is typed.
let isNoting = false;

// Actions run one after another, so that keys pressed quickly act on what the last one left.
// Those that wait behind a failure were meant for a state that never came, and are dropped.
let queue = Promise.resolve();
let failures = 0;
let waiting = 0;
function inTurn(action) {
  const failuresBefore = failures;
  waiting += 1;
  queue = queue
    .then(() => failures === failuresBefore && action())
    .catch((error) => {
      failures += 1;
      isNoting = document.activeElement === byId("note");
      say(error.message);
    })
    .finally(() => (waiting -= 1));
}

function say(text) {
  byId("message").textContent = text ?? "";
  byId("message").hidden = !text;
}

async function ask(path, change) {
  const options = change && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The review has stopped, so this was not saved. Start cracktrace review again.");
  });
  const body = await response.json().catch(() => ({ message: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(body.message), { status: response.status });
  return body;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text ?? "" });
}

function row({ colour, name, figure, mark, isCurrent, className = "", onClick }) {
  const [item, swatch] = [element("li"), element("i")];
  swatch.style.background = colour ?? "transparent";
  item.append(swatch, element("bdi", name), element("small", figure), element("b", MARKS[mark]));
  item.className = className;
  item.setAttribute("aria-current", isCurrent);
  item.addEventListener("click", () => inTurn(onClick));
  return item;
}

function fill(list, rows) {
  list.replaceChildren(...rows);
  list.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

function showList() {
  const failed = listing.failed ? `; ${listing.failed} could not be inspected` : "";
  const cut = listing.photos.length < listing.total ? `. The first ${listing.photos.length} are listed` : "";
  document.title = byId("title").textContent = listing.title;
  byId("progress").textContent = `${listing.reviewed} of ${listing.total} reviewed${failed}${cut}`;
  const byConfidence = byId("order").value === "confidence";
  const rows = listing.photos.map((entry) =>
    row({
      colour: entry.colour,
      name: entry.name,
      figure: byConfidence ? entry.confidence?.toFixed(2) : entry.width,
      mark: entry.reviewed,
      isCurrent: entry.id === photo?.entry.id,
      onClick: () => open(entry.id),
    }),
  );
  fill(byId("photos"), rows);
}

function choose(crack) {
  chosen = crack ?? null;
  viewer.show(photo.cracks, chosen);
  const rows = photo.cracks.map((one) =>
    row({
      colour: one.colour,
      name: `Crack ${one.number}`,
      figure: one.summary,
      mark: one.review,
      isCurrent: one === chosen,
      className: one.review ?? "",
      onClick: () => choose(photo.cracks.find((now) => now.number === one.number)),
    }),
  );
  byId("crack").hidden = !chosen;
  if (chosen) {
    byId("crack-name").textContent = `Crack ${chosen.number}${chosen.review ? `, ${chosen.review}` : ""}`;
    byId("figures").replaceChildren(...chosen.figures.flatMap(([name, text]) => [element("dt", name), element("dd", text)]));
    byId("plot").firstChild.setAttribute("d", chosen.plot?.path ?? "");
    byId("plot-top").textContent = chosen.plot ? `Width along it, up to ${chosen.plot.top}` : "No sound width";
    byId("plot-length").textContent = chosen.plot?.length ?? "";
    byId("dismiss").hidden = !chosen.doubt;
    if (!isNoting) byId("note").value = chosen.note;
  }
  fill(byId("cracks"), rows);
}

function showPhoto(detail, pick) {
  photo = detail;
  const entry = listing.photos.find(({ id }) => id === photo.entry.id);
  if (entry) {
    listing.reviewed += (photo.entry.reviewed === "yes") - (entry.reviewed === "yes");
    Object.assign(entry, photo.entry);
  }
  const warnings = [photo.missing, ...photo.warnings].filter(Boolean).join(" ");
  byId("name").textContent = photo.entry.name;
  byId("about").textContent = `${photo.size.join(" × ")} px · ${photo.scale ?? "no scale"}`;
  Object.assign(byId("warnings"), { textContent: warnings, hidden: !warnings });
  showList();
  choose(pick(photo.cracks));
}

const firstUndecided = (cracks) => cracks.find((crack) => !crack.review || crack.to_check);
const numbered = (number) => (cracks) => cracks.find((crack) => crack.number === number);

async function open(id) {
  const detail = await ask(`photos/${id}`);
  setMode(null);
  viewer.open(id, detail.size);
  history.replaceState(null, "", `#${id}`);
  showPhoto(detail, (cracks) => firstUndecided(cracks) ?? cracks[0]);
}

const forgetEdits = (id) => (edited = edited.filter((other) => other !== id));

async function send(edit, pick = numbered(chosen?.number), before = photo.revision) {
  const { id } = photo.entry;
  try {
    showPhoto(await ask(`photos/${id}`, { revision: before, edit }), pick);
    if (before !== leftAt.get(id)) forgetEdits(id); // Another tab's edits lie on top of them.
    if (edit.kind !== "undo" && photo.revision !== before) edited.push(id);
    leftAt.set(id, photo.revision);
    say(HINTS[viewer.mode]);
  } catch (error) {
    if (error.status === 409) {
      forgetEdits(id);
      await open(id);
    }
    throw error;
  }
}

async function sort() {
  listing = await ask(`photos?order=${byId("order").value}`);
  showList();
}

async function step(by) {
  const next = listing.photos[listing.photos.findIndex(({ id }) => id === photo.entry.id) + by];
  if (next) await open(next.id);
  else say(by > 0 ? "That was the last photo in the list. Every edit is saved." : "This is the first photo.");
}

function judge(kind) {
  const number = chosen?.number;
  const after = (cracks) => firstUndecided(cracks.filter((crack) => crack.number > number));
  return chosen && send({ kind, crack: number }, (cracks) => after(cracks) ?? numbered(number)(cracks));
}

function setMode(mode) {
  viewer.mode = mode;
  for (const name of Object.keys(HINTS)) byId(name).setAttribute("aria-pressed", name === mode);
  say(HINTS[mode]);
}

const viewer = new Viewer(byId("viewer"), {
  onPick: (crack) => inTurn(() => choose(numbered(crack?.number)(photo.cracks))),
  onLine: (points, reach) => inTurn(() => send({ kind: "draw", points_xy: points, reach_px: reach }, (cracks) => cracks.at(-1))),
  onTwoPoints(points) {
    const dialog = byId("distance");
    dialog.returnValue = dialog.querySelector("input").value = "";
    dialog.onclose = () => {
      setMode(null);
      const distance_mm = dialog.querySelector("input").value;
      if (dialog.returnValue) inTurn(() => send({ kind: "scale", points_xy: points, distance_mm }));
    };
    dialog.showModal();
  },
});

// The focus cannot wait its turn, or the next letters would be taken for keys.
function startNote() {
  if (!chosen) return;
  const note = byId("note");
  note.value = "";
  note.focus();
  inTurn(() => (note.value = (chosen?.note ?? "") + note.value));
}

function saveNote() {
  const text = byId("note").value;
  isNoting = document.activeElement === byId("note");
  return chosen && text !== chosen.note && send({ kind: "note", crack: chosen.number, text });
}

const actions = {
  next: () => step(1),
  previous: () => step(-1),
  accept: () => judge("accept"),
  dismiss: () => judge("dismiss"),
  reject: () => judge("reject"),
  done: () => send({ kind: "done" }).then(() => step(1)),
  async undo() {
    const id = edited.pop();
    if (id !== undefined && id !== photo.entry.id) await open(id);
    await send({ kind: "undo" }, undefined, leftAt.get(id));
  },
  draw: () => setMode(viewer.mode === "draw" ? null : "draw"),
  scale: () => setMode(viewer.mode === "scale" ? null : "scale"),
  fit: () => viewer.fit(),
  zoom: () => chosen && viewer.zoomTo(chosen.doubt ?? chosen.widest),
  overlay() {
    const isShown = byId("overlay").getAttribute("aria-pressed") !== "true";
    byId("overlay").setAttribute("aria-pressed", isShown);
    viewer.tracingShown = isShown;
  },
};
const keys = {
  arrowright: actions.next,
  arrowleft: actions.previous,
  arrowdown: () => choose(photo.cracks[photo.cracks.indexOf(chosen) + 1] ?? chosen),
  arrowup: () => choose(photo.cracks[photo.cracks.indexOf(chosen) - 1] ?? chosen),
  enter: actions.done,
  escape: () => setMode(null),
  a: actions.accept,
  w: actions.dismiss,
  r: actions.reject,
  u: actions.undo,
  d: actions.draw,
  s: actions.scale,
  f: actions.fit,
  z: actions.zoom,
  h: actions.overlay,
  n: startNote,
};

for (const [id, action] of Object.entries(actions)) {
  byId(id).addEventListener("click", (event) => {
    if (event.detail) event.currentTarget.blur(); // Or Enter would press it again.
    inTurn(() => photo && action());
  });
}
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.closest("input, select, dialog") || (key === "enter" && event.target.closest("button"));
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const action = hasModifier ? key === "z" && !event.altKey && actions.undo : keys[key];
  // A key that is held down must not pass photos or cracks unseen.
  if (isTyping || !action || (event.repeat && !key.startsWith("arrow"))) return;
  event.preventDefault();
  if (action === startNote) startNote();
  else inTurn(() => photo && action());
});
byId("note").addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && event.target.blur());
byId("note").addEventListener("focus", () => (isNoting = true));
byId("note").addEventListener("blur", () => inTurn(saveNote));
window.addEventListener("beforeunload", (event) => {
  if (waiting || (isNoting && byId("note").value !== chosen?.note)) event.preventDefault();
});
byId("order").addEventListener("change", (event) => {
  event.target.blur();
  inTurn(() => sort().then(() => listing.photos.length && open(listing.photos[0].id)));
});

inTurn(async () => {
  await sort();
  const first = listing.photos.find(({ id }) => `#${id}` === location.hash) ?? listing.photos[0];
  if (first) await open(first.id);
  else say("No photo was inspected, so there is nothing to review.");
});
