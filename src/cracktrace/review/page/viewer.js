// The zoomable photo with the tracing over it. Points are in the photo's pixels.

const TILE_PX = 512;
// On the screen: how near a click must be to a crack, and a drawn line to the crack that it means.
const CLICK_PX = 14;
const DRAW_PX = 18;

const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);

const linesOf = (crack) => Object.values(crack.lines_by_colour).flat();

function path(lines, className, colour) {
  const element = svgElement("path");
  element.setAttribute("d", lines.map((line) => `M${line.join(" ")}`).join(""));
  element.setAttribute("class", className);
  if (colour) element.setAttribute("stroke", colour);
  return element;
}

function distanceToLine([x, y], line) {
  let nearest = Infinity;
  for (let i = 1; i < line.length; i++) {
    const [ax, ay] = line[i - 1];
    const [dx, dy] = [line[i][0] - ax, line[i][1] - ay];
    const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
    nearest = Math.min(nearest, Math.hypot(ax + along * dx - x, ay + along * dy - y));
  }
  return nearest;
}

export class Viewer {
  #viewer;
  #scene = svgElement("g");
  #tracing = svgElement("g");
  #sketch = svgElement("g");
  #cracks = [];
  #points = [];
  #mode = null;
  #widthPx = 1;

  constructor(element, { onPick, onLine, onTwoPoints }) {
    this.element = element;
    this.#viewer = OpenSeadragon({
      element,
      drawer: "canvas",
      showNavigationControl: false,
      maxZoomPixelRatio: 12,
      animationTime: 0.25,
      gestureSettingsMouse: { clickToZoom: false },
    });
    const svg = svgElement("svg");
    this.#scene.append(this.#tracing, this.#sketch);
    svg.append(this.#scene);
    this.#viewer.canvas.append(svg);

    const on = (name, handler) => this.#viewer.addHandler(name, handler);
    for (const name of ["open", "resize", "update-viewport"]) on(name, () => this.#follow());
    on("canvas-key", (event) => (event.preventDefaultAction = true));
    on("canvas-click", (event) => {
      if (!event.quick || this.#mode === "draw") return;
      const point = this.#inPhoto(event.position);
      if (this.#mode !== "scale") return onPick(this.#crackAt(point));
      this.#extend(point);
      if (this.#points.length === 2) onTwoPoints(this.#points);
    });
    on("canvas-press", (event) => this.#mode === "draw" && this.#extend(this.#inPhoto(event.position)));
    on("canvas-drag", (event) => {
      if (this.#mode !== "draw") return;
      event.preventDefaultAction = true;
      this.#extend(this.#inPhoto(event.position));
    });
    on("canvas-release", () => {
      if (this.#mode !== "draw") return;
      if (this.#points.length > 1) onLine(this.#points, DRAW_PX / this.#zoom());
      this.mode = "draw";
    });
  }

  open(id, [width, height]) {
    const maxLevel = Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / TILE_PX)));
    this.#widthPx = width;
    const getTileUrl = (level, x, y) => `api/photos/${id}/${maxLevel - level}/${x}/${y}`;
    this.#viewer.open({ tileSource: { width, height, tileSize: TILE_PX, minLevel: 0, maxLevel, getTileUrl } });
  }

  show(cracks, chosen) {
    this.#cracks = cracks;
    const lines = cracks.flatMap((crack) =>
      Object.entries(crack.lines_by_colour).map(([colour, own]) => path(own, crack.review ?? "", colour)),
    );
    const doubts = chosen?.doubt ? [path([[chosen.doubt, chosen.doubt]], "doubt")] : [];
    this.#tracing.replaceChildren(...(chosen ? [path(linesOf(chosen), "halo")] : []), ...doubts, ...lines);
  }

  set tracingShown(isShown) {
    this.#tracing.style.display = isShown ? "" : "none";
  }

  get mode() {
    return this.#mode;
  }

  set mode(mode) {
    this.#mode = mode;
    this.#points = [];
    this.#sketch.replaceChildren();
    this.element.classList.toggle("drawing", mode !== null);
  }

  fit() {
    this.#viewer.viewport.goHome();
  }

  zoomTo([x, y]) {
    const side = 260 / this.#widthPx;
    const box = new OpenSeadragon.Rect(x / this.#widthPx - side / 2, y / this.#widthPx - side / 2, side, side);
    this.#viewer.viewport.fitBounds(box);
  }

  #zoom() {
    return (this.#viewer.viewport.getContainerSize().x * this.#viewer.viewport.getZoom(true)) / this.#widthPx;
  }

  // Whole numbers are the centres of pixels, and so half a pixel from the viewer's origin.
  #inPhoto(position) {
    const { x, y } = this.#viewer.viewport.pointFromPixel(position, true);
    return [x * this.#widthPx - 0.5, y * this.#widthPx - 0.5];
  }

  #follow() {
    const { x, y } = this.#viewer.viewport.pixelFromPoint(new OpenSeadragon.Point(0, 0), true);
    this.#scene.setAttribute("transform", `translate(${x} ${y}) scale(${this.#zoom()}) translate(0.5 0.5)`);
  }

  #extend(point) {
    this.#points.push(point);
    this.#sketch.replaceChildren(path([[this.#points[0], ...this.#points]], "sketch"));
  }

  #crackAt(point) {
    let [nearest, least] = [null, CLICK_PX / this.#zoom()];
    for (const crack of this.#cracks) {
      for (const line of linesOf(crack)) {
        const distance = distanceToLine(point, line);
        if (distance < least) [nearest, least] = [crack, distance];
      }
    }
    return nearest;
  }
}
