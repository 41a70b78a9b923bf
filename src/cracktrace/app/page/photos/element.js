// One element's photos, which can be selected and dragged to another.

import { get, pictureUrl } from "../lib/api.js";
import { classes, html, useState } from "../lib/ui.js";
import { counted, fileName } from "../lib/words.js";
import { current, inProject } from "../project/state.js";

const PHOTOS_AT_ONCE = 36;

function Tile({ name, isSelected, ...button }) {
  const [cause, setCause] = useState("");
  const source = pictureUrl(inProject("sources/thumbnail"), { name });
  // A picture is told nothing of why it failed.
  const ask = () =>
    get(`${inProject("sources/thumbnail")}?${new URLSearchParams({ name })}`).catch((e) => e.status && e.message);
  const explain = async () => setCause((await ask()) || "It cannot be read.");
  const picture = cause
    ? html`<span class="notice error" title=${cause}>${cause}</span>`
    : html`<img loading="lazy" alt="" draggable=${false} src=${source} onError=${explain} />`;
  return html`
    <button class="tile" title=${name} aria-pressed=${String(isSelected)} draggable ...${button}>
      ${picture}<bdi>${fileName(name)}</bdi>
    </button>
  `;
}

export function Element({ element, names, selection, onSelect, onMoveHere, onDescribe }) {
  const [shown, setShown] = useState(PHOTOS_AT_ONCE);
  const [isOver, setOver] = useState(false);
  const spec = current.project.plan.elements[element];
  const about = [
    counted(names.length, "photo"),
    spec?.kind,
    spec?.total && `${Number(spec.total) ? Math.round(10 * spec.total) / 10 : spec.total} ${spec.unit}`,
  ];
  const isOwnDrag = (event) => !event.dataTransfer.types.includes("Files");

  function toggle(name, { shiftKey }) {
    const [from, to] = [names.indexOf(selection.at(-1)), names.indexOf(name)];
    if (shiftKey && from >= 0) onSelect([...selection, ...names.slice(Math.min(from, to), Math.max(from, to) + 1)]);
    else onSelect(selection.includes(name) ? selection.filter((other) => other !== name) : [...selection, name]);
  }

  function startDrag(name, event) {
    event.dataTransfer.setData("text/plain", name);
    if (!selection.includes(name)) onSelect([name]);
  }

  return html`
    <section
      class="card element ${classes({ over: isOver })}"
      onDragOver=${(event) => setOver(isOwnDrag(event))}
      onDragLeave=${() => setOver(false)}
      onDrop=${(event) => (setOver(false), isOwnDrag(event) && onMoveHere())}
    >
      <header>
        <h2><bdi>${element}</bdi></h2>
        <small>${about.filter(Boolean).join(" · ")}</small>
        <button class="link" onClick=${() => onSelect([...selection, ...names])}>Select all</button>
        <button class="link" onClick=${onDescribe}>Name and details</button>
      </header>
      <div class="tiles">
        ${names.slice(0, shown).map(
          (name) => html`
            <${Tile}
              key=${name}
              name=${name}
              isSelected=${selection.includes(name)}
              onClick=${(event) => toggle(name, event)}
              onDragStart=${(event) => startDrag(name, event)}
            />
          `,
        )}
      </div>
      ${names.length > shown && html`<button onClick=${() => setShown(4 * shown)}>Show more</button>`}
    </section>
  `;
}
