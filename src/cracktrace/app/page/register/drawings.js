// Drawings: pin a defect or a photo with one click, or lay a map by points that both show.

import { get, pictureUrl, post } from "../lib/api.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Empty, Field, Select } from "../parts/fields.js";
import { reporting, say } from "../parts/toast.js";
import { Label, pathOf, Picture } from "../parts/viewer.js";
import { inProject, sendFile } from "../project/state.js";
import { tileUrl } from "../review/navigation.js";

const MODES = [
  ["defect", "Pin a defect"],
  ["photo", "Pin a photo, with all its defects"],
  ["tie", "Lay a map by two or more points"],
];

const AddDialog = ({ onAdded }) => html`
  <${Dialog} title="Add a drawing" confirm="Add" onSubmit=${({ file, page }) => sendFile("drawing", file, { page }).then(onAdded)}>
    <${Field} label="A PDF, a DXF or a picture" name="file" type="file" hint="Up to 50 MB. The project keeps a copy." required />
    <${Field} label="Page of a PDF" name="page" type="number" min="1" value="1" required />
  <//>
`;

/** The photo in which a point is chosen, before the same one is clicked on the drawing. */
function PointPicker({ id, point, onPick }) {
  const viewer = useRef();
  const open = reporting(async () => {
    const photo = await get(inProject(`photos/${id}`));
    await viewer.current.openTiles(photo.size, (...tile) => tileUrl(photo, ...tile));
  });
  useEffect(() => void open(), [id]);
  return html`
    <section class="stage" id="tie-photo">
      <${Picture} onReady=${(ready) => (viewer.current = ready)} gestures=${{ onClick: (xy) => viewer.current.contains(xy) && onPick(xy) }}>
        ${point && html`<path class="dots" d=${pathOf([[point]])} />`}
      <//>
    </section>
  `;
}

function Sheet({ sheet, hint, onClick }) {
  const viewer = useRef();
  useEffect(
    () => void viewer.current.openPicture(pictureUrl(inProject("drawings/picture"), { name: sheet.name })),
    [sheet.name],
  );
  return html`
    <main class="stage" id="sheet">
      <${Picture} onReady=${(ready) => (viewer.current = ready)} gestures=${{ onClick: (xy) => viewer.current.contains(xy) && onClick(xy) }}>
        ${sheet.lines.map(([colour, line]) => html`<path class="crack" stroke=${colour} d=${pathOf([line])} />`)}
        <path class="crack" stroke="#2f7fc1" d=${pathOf(sheet.labels.map(([, ...ends]) => ends))} />
        <path class="dots" d=${pathOf(sheet.pins.map(({ xy }) => [xy]))} />
        ${sheet.labels.map(([text, xy]) => html`<${Label} xy=${xy}>${text}<//>`)}
      <//>
      <p class="hint at-top">${hint}</p>
    </main>
  `;
}

export function Drawings({ register, tabs, onChange }) {
  const [[name, setName], [mode, setMode], [point, setPoint]] = [useState(), useState("defect"), useState(null)];
  const [[number, setNumber], [photoId, setPhotoId]] = [useState(), useState()];
  const sheet = register.drawings.find((one) => one.name === name) ?? register.drawings[0];
  const defect = register.defects.find((one) => one.number === number) ?? register.defects[0];
  const [id, photo] = register.photos.find(([own]) => String(own) === photoId) ?? register.photos[0] ?? [];
  const send = (path, body) => post(inProject(`drawings/${path}`), body).then(onChange);
  const pin = reporting(async (xy) => {
    if (mode === "tie" && !point) return say("Click the point in the photo first.");
    await send("pin", {
      drawing: sheet.name,
      xy,
      ...(mode === "defect" ? { defect: defect?.number } : { photo, photo_xy: point }),
    });
    setPoint(null);
    if (mode === "defect") setNumber(register.defects[register.defects.indexOf(defect) + 1]?.number ?? number);
  });
  const askToRemove = () =>
    openDialog(Dialog, {
      title: `Remove ${sheet.name}, with its pins?`,
      confirm: "Remove",
      onSubmit: () => send("remove", { name: sheet.name }),
    });
  const bar = html`
    <div class="bar">
      ${tabs}
      <button onClick=${() => openDialog(AddDialog, { onAdded: (added) => (setName(added), onChange()) })}>Add a drawing…</button>
      <button disabled=${!sheet} onClick=${askToRemove}>Remove it…</button>
    </div>
  `;
  if (!sheet)
    return html`${bar}<${Empty} title="No drawing yet"><p>Add one, and the report shows where each defect is.</p><//>`;
  const hints = {
    defect: `Click where ${defect?.number ?? "a defect"} is.`,
    photo: `Click where ${photo} was taken.`,
    tie: point
      ? "Now click the same point here."
      : "Click a point in the photo that the drawing shows too. Two lay its map.",
  };
  const choose = (label, value, options, set) =>
    html`<${Select} key=${label + value} label=${label} value=${value} options=${options} onChange=${({ target }) => (setPoint(null), set(target.value))} />`;
  return html`
    ${bar}
    <div class="split">
      ${mode === "tie" && id && html`<${PointPicker} id=${id} point=${point} onPick=${setPoint} />`}
      <${Sheet} key=${mode === "tie"} sheet=${sheet} hint=${hints[mode]} onClick=${pin} />
      <aside class="side stack">
        ${choose(
          "Drawing",
          sheet.name,
          register.drawings.map((one) => [one.name, one.name]),
          setName,
        )}
        ${choose("A click will", mode, MODES, setMode)}
        ${
          mode === "defect"
            ? choose(
                "Defect",
                defect?.number,
                register.defects.map((one) => [one.number, `${one.number}: ${one.kind}, ${one.location}`]),
                setNumber,
              )
            : choose(
                "Photo",
                String(id),
                register.photos.map(([own, text]) => [String(own), text]),
                setPhotoId,
              )
        }
        ${sheet.pins.map(
          (one) => html`
            <p class="listed">
              <bdi>${one.is_tie ? "A point of " : ""}${one.name}</bdi>
              <button class="link" onClick=${reporting(() => send("unpin", [one.key]))}>Unpin</button>
            </p>
          `,
        )}
      </aside>
    </div>
  `;
}
