// The severities of a finding, as the review and the register offer them.

import { app } from "../lib/app.js";
import { capitalised } from "../lib/words.js";

/** Return the two severities, each with what it means for this kind. */
export const listSeverities = (kind) =>
  ["moderate", "severe"].map((name, at) => [
    name,
    [capitalised(name), app.home.severities[kind]?.[at]].filter(Boolean).join(": "),
  ]);
