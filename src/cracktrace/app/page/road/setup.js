// Setting a project up as a road: its lane, marked on one frame, and its sections.

import { get, pictureUrl } from "../lib/api.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Field, Options } from "../parts/fields.js";
import { reporting } from "../parts/toast.js";
import { pathOf, Picture } from "../parts/viewer.js";
import { changeProject, current, inProject } from "../project/state.js";

const MOST_OFFERED = 300;

const saveRoad = (road) => changeProject("road", { road });

/** Marks are shares of the picture's sides. Those that a command gave in pixels are not shown. */
function readMarks(lane = "") {
  const pairs = lane.includes("%") ? lane.split(" ") : [];
  return pairs.map((pair) => pair.split(",").map((percent) => parseFloat(percent) / 100));
}

/** Put the marks in order round the lane, however they were clicked. */
function outline(marks) {
  const byRow = marks.toSorted((one, other) => one[1] - other[1]);
  const across = (pair) => pair.toSorted((one, other) => one[0] - other[0]);
  return [...across(byRow.slice(0, 2)), ...across(byRow.slice(2)).reverse()];
}

function LaneDialog({ names, road }) {
  const viewer = useRef();
  const [[name, percent], setFrame] = useState([names[0], 50]);
  const [marks, setMarks] = useState(readMarks(road?.lane));
  const [size, setSize] = useState([1, 1]);
  useEffect(() => {
    viewer.current
      .openPicture(pictureUrl(inProject("road/frame"), { name, percent }))
      .then(() => setSize(viewer.current.size));
  }, [name, percent]);

  function save(typed) {
    if (marks.length % 4) throw new Error("Click two points on each edge of the lane.");
    const lane = marks.map((xy) => xy.map((share) => `${(100 * share).toFixed(3)}%`)).join(" ");
    if (lane && !typed.lane_width.trim()) throw new Error("Give the lane's width.");
    return saveRoad({ ...typed, lane: lane || (road?.lane.includes("%") ? "" : (road?.lane ?? "")) });
  }

  const onClick = (xy) =>
    viewer.current.contains(xy) &&
    setMarks((made) => [...made, xy.map((px, axis) => (px + 0.5) / viewer.current.size[axis])].slice(0, 4));
  const points = outline(marks).map((xy) => xy.map((share, axis) => share * size[axis] - 0.5));
  const field = (name, label, more) => html`<${Field} ...${{ name, label, value: road?.[name], ...more }} />`;
  return html`
    <${Dialog} title="Mark the lane" className="wide" onSubmit=${save}>
      <div class="beside">
        <div class="marking">
          <${Picture} className="pointing" onReady=${(ready) => (viewer.current = ready)} gestures=${{ onClick }}>
            <path class="sketch" d=${points.length === 4 ? `${pathOf([points])}Z` : ""} />
            <path class="dots" d=${pathOf(points.map((xy) => [xy]))} />
          <//>
          <select aria-label="Clip or photo" value=${name} onChange=${({ target }) => setFrame([target.value, percent])}>
            <${Options} options=${names.slice(0, MOST_OFFERED).map((one) => [one, one])} />
          </select>
          <input type="range" aria-label="How far into the clip" defaultValue="50" onChange=${({ target }) => setFrame([name, target.value])} />
          <button type="button" disabled=${!marks.length} onClick=${() => setMarks([])}>Clear the marks</button>
        </div>
        <div class="stack">
          <p>
            On a straight stretch, click each edge of the lane twice: just beyond the bonnet, and about 5 m further on.
          </p>
          ${field("lane_width", "The lane's width", { placeholder: "such as 3.5 m or 12 ft" })}
          ${field("lane_length", "From the near marks to the far", { placeholder: "or the drive measures it" })}
          ${field("camera_height", "The camera's height", { placeholder: "optional" })}
          ${field("section", "A section's length", { value: road?.section ?? "100 m", required: true })}
          ${field("frame_interval_s", "Seconds between frames", { placeholder: "for a time-lapse; 0 if it is none" })}
        </div>
      </div>
    <//>
  `;
}

export function RoadSetup() {
  const { project } = current.use();
  const { road } = project.plan;
  const mark = reporting(async () => {
    const names = (await get(inProject("sources"))).map(([name]) => name);
    if (!names.length) throw new Error("Add a clip or photos first.");
    openDialog(LaneDialog, { names, road });
  });
  if (project.is_results_only) return null;
  const lane = road?.lane ? `A lane of ${road.lane_width}` : "No lane, so no ratings";
  return html`
    <h3>Road</h3>
    <p class="quiet">
      A drive's clips give rated sections on a map. Add any NMEA, SRT or GPX file with them; a GoPro needs none.
    </p>
    ${
      road &&
      html`<p class="listed">
        <span>${lane}, in sections of ${road.section}</span>
        <button type="button" class="link" onClick=${reporting(() => saveRoad(null))}>Remove</button>
      </p>`
    }
    <div><button type="button" id="mark-lane" onClick=${mark}>${road ? "Change the lane…" : "Mark the lane…"}</button></div>
  `;
}
