// An element's findings and recommendations. They are saved as they are typed.

import { post } from "../lib/api.js";
import { html, useRef, useState, useWindowEvent } from "../lib/ui.js";
import { sayError } from "../parts/toast.js";
import { inProject } from "../project/state.js";

const LABELS = { findings: "Findings", recommendations: "Recommendations" };

/** What was typed but is not stored yet, by project and element. It outlasts the screen. */
const unsaved = new Map();
let saving = Promise.resolve();

window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

async function save([key, draft]) {
  const { path, name, typed, seen } = draft;
  const stored = await post(path, { name, notes: typed, seen });
  // If more was typed meanwhile, that is sent next, as a change to what was sent now.
  draft.seen = draft.typed === typed ? stored : typed;
  if (draft.typed !== typed) return;
  unsaved.delete(key);
  draft.onSaved((draft.typed = stored));
}

/** Send all that is not stored, one request at a time. Resolve once it is stored, or reject. */
export function whenNotesSaved() {
  saving = saving.catch(() => {}).then(() => Promise.all([...unsaved].map(save)));
  return saving;
}

export function Notes({ element }) {
  const [path, fields] = [inProject("element"), useRef()];
  const key = `${path} ${element.name}`;
  const draft = useRef(
    unsaved.get(key) ?? { path, name: element.name, typed: element.notes, seen: element.notes },
  ).current;
  const [state, setState] = useState("");
  draft.onSaved = (stored) => {
    setState("Saved");
    // Another tab's text comes back with this one's.
    for (const field of fields.current?.querySelectorAll("textarea") ?? [])
      if (field.value !== stored[field.name]) field.value = stored[field.name];
  };
  const send = () => whenNotesSaved().catch((error) => (setState("Not saved yet"), sayError(error)));
  useWindowEvent("focus", () => unsaved.size && send());

  function change({ target }) {
    draft.typed = { ...draft.typed, [target.name]: target.value };
    unsaved.set(key, draft);
    setState("Saving…");
    send();
  }

  return html`
    <div class="stack" ref=${fields}>
      ${Object.entries(LABELS).map(
        ([name, label]) => html`
          <label class="field written">
            <span>${label}</span><textarea name=${name} defaultValue=${draft.typed[name]} onInput=${change} />
          </label>
        `,
      )}
    </div>
    <small id="saved" role="status">${state || "The report prints both."}</small>
  `;
}
