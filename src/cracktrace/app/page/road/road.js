// A road's map, its strip chart, its worst places and its sections.

import { get, pictureUrl } from "../lib/api.js";
import { app, linkTo } from "../lib/app.js";
import { html } from "../lib/ui.js";
import { Empty, Figures, Swatch } from "../parts/fields.js";
import { useLoaded } from "../parts/loading.js";
import { usePublished } from "../project/published.js";
import { inProject } from "../project/state.js";

// The shapes come from a file in the results folder, which anyone may have edited.
const TAGS = ["rect", "circle", "path", "polyline", "text"];
const ATTRIBUTES = "x y width height cx cy r d points fill stroke class text-anchor".split(" ");

function Shape({ shape: [tag, attributes, text] }) {
  const known = Object.entries(attributes).filter(([name]) => ATTRIBUTES.includes(name));
  return TAGS.includes(tag) && html`<${tag} ...${Object.fromEntries(known)}>${String(text)}<//>`;
}

const Drawing = ({ drawing, className = "" }) => html`
  <svg class="drawing ${className}" viewBox=${drawing.box} role="img" aria-label=${drawing.label}>
    ${drawing.shapes.map((shape) => html`<${Shape} shape=${shape} />`)}
  </svg>
`;

const Table = ({ table: [title, headings, rows] }) => html`
  <h3>${title}</h3>
  <table>
    <thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
    <tbody>
      ${rows.map(
        ([colour, [first, ...cells]]) => html`
          <tr><td>${colour && html`<${Swatch} colour=${colour} /> `}${first}</td>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>
        `,
      )}
    </tbody>
  </table>
`;

const Frame = ({ figure: [id, title, caption, colour], version }) => html`
  <a class="road-frame" href=${linkTo(app.projectId, "review", Number(id))} title="Review this frame">
    <img loading="lazy" alt="" src=${pictureUrl(inProject(`road/lanes/${Number(id)}`), { version })} />
    <span><b>${title}</b> ${colour && html`<${Swatch} colour=${colour} />`} ${caption}</span>
  </a>
`;

function Sections({ version }) {
  const road = useLoaded(() => get(inProject("road")), [version]);
  if (road === undefined) return null;
  if (road === null)
    return html`<${Empty} title="No frame has a position"><p>Add the NMEA, SRT or GPX file of the drive.</p><//>`;
  return html`
    <div class="split">
      <main class="road">
        ${road.route && html`<${Drawing} drawing=${road.route} className="route" />`}
        <${Drawing} drawing=${road.chart} />
        <p class="key">
          ${road.legend_title}
          ${Object.entries(road.legend).map(([label, colour]) => html`<span><${Swatch} colour=${colour} /> ${label}</span>`)}
        </p>
        ${road.tables.map((table) => html`<${Table} table=${table} />`)}
        ${road.notes.map((note) => html`<small>${note}</small>`)}
      </main>
      <aside class="side roomy stack">
        <${Figures} id="road-totals" rows=${road.totals} />
        ${Object.entries(road.galleries).map(
          ([title, figures]) => html`
            <h3>${title}</h3>
            ${figures.map((figure) => html`<${Frame} figure=${figure} version=${version} />`)}
          `,
        )}
      </aside>
    </div>
  `;
}

export function Road() {
  const { version, placeholder } = usePublished();
  return placeholder ?? html`<${Sections} version=${version} />`;
}
