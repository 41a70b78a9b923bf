// Line icons on a grid of 20.

import { html } from "../lib/ui.js";

const PATHS = {
  select: "M5 3l11 7-5 1.5L8.5 16z",
  draw: "M3 17l1-4 9-9 3 3-9 9zM11 6l3 3",
  faint: "M2 15l2-1.5M6.5 12l2-1.5M11 9l2-1M15.5 6.5L18 5",
  erase: "M8 16l-4.5-4.5 8-8L17 9l-7 7zM7 8l5.5 5.5M8 16h9",
  split: "M2 13l4-3 2 1M12 9l2 1 4-4M11 3L9 17",
  join: "M2 14l4-3M14 9l4-3M6 11l3 1 2-4 3 1M6 9v4M14 7v4",
  gauge: "M2 7h16v6H2zM5 7v2M8 7v3M11 7v2M14 7v3",
  finding: "M4 7l5-4 7 3 1 6-5 5-8-3z",
  scale: "M3 10h14M3 6v8M17 6v8",
  undo: "M7 4L3 8l4 4M3 8h9a4 4 0 010 8H9",
  redo: "M13 4l4 4-4 4M17 8H8a4 4 0 000 8h3",
  eye: "M2 10s3-5.5 8-5.5S18 10 18 10s-3 5.5-8 5.5S2 10 2 10zM10 8a2 2 0 100 4 2 2 0 000-4z",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  help: "M7 7.5a3 3 0 114.5 2.6c-1 .6-1.5 1.1-1.5 2.2M10 15.5v.1",
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5L5 15",
  photos: "M3 4h14v12H3zM3 13l4-4 4 4 2-2 4 4M13 7.5v.1",
  folder: "M2.5 5h5l2 2h8v9h-15z",
  play: "M6 4l10 6-10 6z",
  print: "M6 7V3h8v4M6 14H3V7h14v7h-3M6 11h8v6H6z",
  download: "M10 3v10M6 9l4 4 4-4M4 17h12",
  marker: "M3 3h14v14H3zM7 7h3v3H7zM10 10h3v3h-3z",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
