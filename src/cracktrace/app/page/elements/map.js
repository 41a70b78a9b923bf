// An element's maps. A photo that overlaps no other is a map of its own.

import { fileUrl, get, pictureUrl } from "../lib/api.js";
import { app, goTo, linkTo } from "../lib/app.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";
import { counted, fileName } from "../lib/words.js";
import { reporting } from "../parts/toast.js";
import { pathOf, Picture } from "../parts/viewer.js";
import { inProject } from "../project/state.js";
import { boxOf, isInBox } from "../review/geometry.js";
import { tileUrl } from "../review/navigation.js";
import { CrackLines, FindingOutline } from "../review/overlay.js";

/** Of the photos that may show a point, return the one whose middle is nearest. */
function findPhoto(map, point) {
  const offMiddle = ([left, top, right, bottom]) =>
    Math.hypot((left + right) / 2 - point[0], (top + bottom) / 2 - point[1]);
  const showing = map.photos.filter((photo) => isInBox(point, boxOf(photo.outline_xy)));
  return showing.sort((a, b) => offMiddle(boxOf(a.outline_xy)) - offMiddle(boxOf(b.outline_xy)))[0];
}

export function Maps({ element, version }) {
  const mapUrl = ({ path }) => `${fileUrl(app.projectId, `results/${path}`)}?${version}`;
  const sheets = [...element.maps, ...element.lone_photos];
  const viewer = useRef();
  const [sheet, setSheet] = useState(sheets[0]);
  const [photo, setPhoto] = useState(null);
  const [pointed, setPointed] = useState(null);
  const open = reporting(async () => {
    const lone = sheet.path ? null : await get(inProject(`photos/${sheet.id}`));
    setPhoto(lone);
    setPointed(null);
    await (lone
      ? viewer.current.openTiles(lone.size, (...tile) => tileUrl(lone, ...tile))
      : viewer.current.openPicture(mapUrl(sheet)));
  });
  useEffect(() => void (sheet && open()), [sheet]);

  const idAt = (point) => (sheet.path ? findPhoto(sheet, point)?.image_id : viewer.current.contains(point) && sheet.id);
  const gestures = sheet && {
    onHover: (point) => setPointed(sheet.path ? findPhoto(sheet, point) : null),
    onClick: (point) => idAt(point) && goTo(app.projectId, "review", idAt(point)),
  };
  return html`
    <main class="stage">
      <${Picture} onReady=${(ready) => (viewer.current = ready)} gestures=${gestures}>
        ${pointed && html`<path class="sketch" d="${pathOf([pointed.outline_xy])}Z" />`}
        ${photo?.findings.map((finding) => html`<${FindingOutline} finding=${finding} />`)}
        ${photo?.cracks.filter((crack) => crack.review !== "rejected").map((crack) => html`<${CrackLines} crack=${crack} />`)}
      <//>
      <p class="hint at-top">
        ${pointed ? `Click to review ${fileName(pointed.name)}` : "Scroll to zoom. Click a place to review its photo."}
      </p>
      ${sheet?.path && html`<a id="correct-map" class="button" href=${linkTo(app.projectId, "review", -sheet.photos[0].image_id)}>Correct on this map</a>`}
      ${
        sheets.length > 1 &&
        html`
        <div class="sheets">
          ${sheets.map(
            (one) => html`
              <button aria-pressed=${String(one === sheet)} onClick=${() => setSheet(one)}>
                <img
                  alt=""
                  loading="lazy"
                  src=${one.path ? mapUrl(one) : pictureUrl(inProject("sources/thumbnail"), { name: one.name })}
                />
                <bdi>${one.path ? `Map of ${counted(one.photos.length, "photo")}` : fileName(one.name)}</bdi>
              </button>
            `,
          )}
        </div>
      `
      }
    </main>
  `;
}
