// The second step: the scale, the plane, the standard and the report's heading.

import { goTo } from "../lib/app.js";
import { html, useRef, useState } from "../lib/ui.js";
import { Field } from "../parts/fields.js";
import { Icon } from "../parts/icons.js";
import { uploads } from "../photos/uploading.js";
import { nameRun, startRun } from "../project/progress.js";
import { changeProject, current, isBusy } from "../project/state.js";
import { RoadSetup } from "../road/setup.js";
import { Rectangles } from "./rectangle.js";
import { Scale, SCALES } from "./scale.js";
import { Standard } from "./standard.js";

export const HEADING = {
  title: "Title",
  project: "Structure or project",
  inspector: "Inspector",
  date: "Date of inspection",
};

const SCALE_FIELDS = ["scale", "marker", "mm_per_px", "distance"];

export function Setup() {
  const { project } = current.use();
  const [setup, setSetup] = useState(project.plan.setup);
  const [error, setError] = useState("");
  const latest = useRef(setup);
  const isBlocked = Boolean(uploads.use().total) || isBusy(project) || !(project.files || project.counts);
  const unsaved = useRef(new Set()).current;
  const showError = ({ message }) => setError(message);

  function change(changes) {
    setSetup((latest.current = { ...latest.current, ...changes }));
    for (const name of Object.keys(changes)) unsaved.add(name);
    save().then(() => setError(""), showError);
  }

  /** Only what was changed here is sent. A scale that is not yet complete holds up nothing else. */
  async function save({ withScale = false } = {}) {
    const [needed] = SCALES[latest.current.scale].field ?? [];
    const others = [...unsaved].filter((name) => !SCALE_FIELDS.includes(name));
    const hasScale = withScale || (others.length < unsaved.size && (!needed || latest.current[needed]));
    for (const names of [others, hasScale ? ["scale", needed].filter(Boolean) : []].filter((own) => own.length)) {
      await changeProject("setup", Object.fromEntries(names.map((name) => [name, latest.current[name]])));
      for (const name of names) unsaved.delete(name);
    }
  }

  const take = ({ target }) => change({ [target.name]: target.value });

  function submit(event) {
    event.preventDefault();
    save({ withScale: SCALE_FIELDS.some((name) => unsaved.has(name)) })
      .then(() => startRun())
      .then(() => goTo(project.id, "review"), showError);
  }

  return html`
    <form class="screen" onSubmit=${submit}>
      <main class="page setup">
        <section class="card stack">
          <${Scale} setup=${setup} project=${project} onChange=${change} /><${Rectangles} />
        </section>
        <section class="card stack"><${Standard} setup=${setup} onChange=${change} /><${RoadSetup} /></section>
        <section class="card stack">
          <h2>The report's heading</h2>
          ${Object.entries(HEADING).map(
            ([name, label]) => html`<${Field} name=${name} label=${label} value=${setup[name]} onChange=${take} />`,
          )}
        </section>
      </main>
      <div class="bar foot">
        <p class="notice error" role="alert" hidden=${!error}>${error}</p>
        <small hidden=${error}>All of this can be changed later. Reviews are kept.</small>
        <button id="inspect" class="primary push" disabled=${isBlocked}>
          <${Icon} name="play" />${nameRun(project)}
        </button>
      </div>
    </form>
  `;
}
