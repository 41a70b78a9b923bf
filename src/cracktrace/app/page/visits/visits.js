// The fifth step: what has changed since an earlier visit.

import { fileUrl, get } from "../lib/api.js";
import { html, useState } from "../lib/ui.js";
import { capitalised, counted, fileName } from "../lib/words.js";
import { Empty, Figures, Swatch, Tabs, Waiting } from "../parts/fields.js";
import { useLoaded } from "../parts/loading.js";
import { Rows } from "../parts/rows.js";
import { current, inProject, isBusy } from "../project/state.js";
import { ChooseVisit } from "./choose.js";
import { Slider } from "./slider.js";

const nameStatus = (status) => capitalised(status.replace("_", " "));

const ChangeRow = ({ status, colour, photo, summary }) => html`
  <b><${Swatch} colour=${colour} /> ${nameStatus(status)} <small>${fileName(photo)}</small></b>
  <small>${summary}</small>
`;
const PairRow = ({ earlier, later }) => html`<b><bdi>${later}</bdi></b><small>and <bdi>${earlier}</bdi></small>`;

function Comparison({ comparison, onChooseAgain }) {
  const [tab, setTab] = useState(comparison.changes.length ? "changes" : "pairs");
  const [place, setPlace] = useState(0);
  const items = comparison[tab];
  const change = tab === "changes" ? items[place] : null;
  const pair = tab === "changes" ? change?.pair : place;
  const renderRow = (item) => html`
    <button class="two-lines" onClick=${() => setPlace(items.indexOf(item))}>
      <${tab === "changes" ? ChangeRow : PairRow} ...${item} />
    </button>
  `;
  function chooseTab(name) {
    setTab(name);
    setPlace(0);
  }
  const counts = Object.entries(comparison.counts).map(([status, count]) => [
    nameStatus(status),
    counted(count, "crack"),
  ]);
  return html`
    <div class="split">
      <nav class="lists">
        <${Tabs} labels=${{ changes: "Changes", pairs: "Whole photos" }} chosen=${tab} onChoose=${chooseTab} />
        <${Rows} key=${tab} id="changes" items=${items} rowPx=${48} current=${place} renderRow=${renderRow} />
      </nav>
      <main class="stage">
        ${
          comparison.pairs[pair]
            ? html`<${Slider} comparison=${comparison} pair=${pair} change=${change ? place : undefined} />`
            : html`<${Empty} title="No two photos show this" />`
        }
      </main>
      <aside class="side stack">
        ${comparison.is_outdated && html`<p class="notice error">A visit has changed since. Compare again.</p>`}
        ${change && html`<h2>${nameStatus(change.status)}</h2><p id="change">${change.summary}</p>`}
        ${change?.notes.filter((note) => !change.summary.includes(note)).map((note) => html`<small>${note}</small>`)}
        ${change && html`<small><bdi>${change.element}</bdi> · <bdi>${change.photo}</bdi></small>`}
        <h3 class="push-down">${comparison.visits.join(" → ")}</h3>
        <${Figures} rows=${counts} />
        ${comparison.warnings.map((warning) => html`<p class="notice">${warning}</p>`)}
        <a class="button primary" target="_blank" href=${fileUrl(current.project.id, "comparison/report.html")}>
          Open its report, to print
        </a>
        <div class="pair">
          <a class="button" download href=${fileUrl(current.project.id, "comparison/changes.csv")}>changes.csv</a>
          <button onClick=${onChooseAgain}>Compare again</button>
        </div>
      </aside>
    </div>
  `;
}

function Stored() {
  const comparison = useLoaded(() => get(inProject("comparison")), []);
  const [isChoosing, setChoosing] = useState(false);
  if (comparison === undefined) return null;
  if (comparison && !isChoosing)
    return html`<${Comparison} comparison=${comparison} onChooseAgain=${() => setChoosing(true)} />`;
  return html`<${ChooseVisit} onBack=${comparison && (() => setChoosing(false))} />`;
}

export function Visits() {
  const { project } = current.use();
  return isBusy(project) ? html`<${Waiting}>${project.job.title}…<//>` : html`<${Stored} />`;
}
