// Asking for a folder of this machine: in the system's own window, or else by its path.

import { post } from "../lib/api.js";
import { app } from "../lib/app.js";
import { html, useEffect, useState } from "../lib/ui.js";
import { Dialog } from "./dialog.js";
import { Field } from "./fields.js";
import { Icon } from "./icons.js";
import { sayError } from "./toast.js";

const HINT = "In Explorer: right-click, Copy as path. In Finder: Option, right-click, Copy as Pathname.";

function Browse() {
  const [isWaiting, setWaiting] = useState(false);
  const [isUnanswered, setUnanswered] = useState(false);
  const [leaving] = useState(() => new AbortController());
  useEffect(() => () => leaving.abort(), []);
  async function browse({ currentTarget: { form } }) {
    setWaiting(true);
    try {
      const { path } = await post("folders/choice", {}, leaving.signal);
      setUnanswered(!path);
      if (path) {
        form.elements.path.value = path;
        form.requestSubmit();
      }
    } catch (error) {
      if (!leaving.signal.aborted) sayError(error);
    }
    setWaiting(false);
  }
  if (isWaiting)
    return html`<p class="notice">Choose it in the window that has opened. That may be behind this one.</p>`;
  return html`
    <button type="button" class="start" onClick=${browse}>
      <${Icon} name="folder" /><b>Browse…</b>
      <small>${isUnanswered ? "None was chosen. Try again, or paste its path" : "Find it on this computer"}</small>
    </button>
  `;
}

export function FolderDialog({ title, about, onChoose }) {
  const label = app.home.can_browse ? "Or paste its path" : "The folder's path";
  return html`
    <${Dialog} title=${title} confirm="Open" onSubmit=${({ path }) => onChoose(path)}>
      <p>${about}</p>
      ${app.home.can_browse && html`<${Browse} />`}
      <${Field} label=${label} name="path" hint=${HINT} maxlength="4000" required autofocus />
    <//>
  `;
}
