// The fourth step: each element's map and quantities, and what the inspector makes of them.

import { get } from "../lib/api.js";
import { app, linkTo } from "../lib/app.js";
import { html, useState } from "../lib/ui.js";
import { counted } from "../lib/words.js";
import { Figures, Grade, Swatch } from "../parts/fields.js";
import { useLoaded } from "../parts/loading.js";
import { Rows } from "../parts/rows.js";
import { usePublished } from "../project/published.js";
import { inProject } from "../project/state.js";
import { Maps } from "./map.js";
import { Notes, whenNotesSaved } from "./notes.js";

function Element({ name, version }) {
  const element = useLoaded(
    () =>
      whenNotesSaved()
        .catch(() => {})
        .then(() => get(`${inProject("element")}?${new URLSearchParams({ name })}`)),
    [],
  );
  if (!element) return html`<main class="stage" /><aside class="side roomy" />`;
  const classes = element.classes.map(([label, colour, length]) => [
    html`<${Swatch} colour=${colour} /> ${label}`,
    length,
  ]);
  const toDecide = `${counted(element.awaiting_review, "decision")} to make`;
  const states = element.states.map((state) => state.join(" ")).join(" · ");
  return html`
    <${Maps} element=${element} version=${version} />
    <aside class="side roomy stack">
      <h2><bdi>${name}</bdi></h2>
      ${element.awaiting_review > 0 && html`<a class="notice" href=${linkTo(app.projectId, "review")}>${toDecide}</a>`}
      <${Figures} id="quantities" rows=${[...element.figures, ...classes]} />
      ${states && html`<small>Condition states: ${states}</small>`}
      ${element.remark && html`<small>${element.remark}</small>`}
      <${Notes} element=${element} />
    </aside>
  `;
}

function ElementList({ version }) {
  const elements = useLoaded(() => get(inProject("elements")), [version]);
  const [place, setPlace] = useState(0);
  if (!elements) return null;
  const renderRow = (element) => html`
    <button class="row" onClick=${() => setPlace(elements.indexOf(element))}>
      <bdi>${element.name}</bdi><${Grade} ...${element} />
    </button>
  `;
  return html`
    <div class="split">
      <nav class="lists narrow">
        <h3>${counted(elements.length, "element")}</h3>
        <${Rows} items=${elements} rowPx=${36} current=${place} renderRow=${renderRow} />
      </nav>
      ${elements[place] && html`<${Element} key=${place} name=${elements[place].name} version=${version} />`}
    </div>
  `;
}

export function Elements() {
  const { version, placeholder } = usePublished();
  return placeholder ?? html`<${ElementList} version=${version} />`;
}
