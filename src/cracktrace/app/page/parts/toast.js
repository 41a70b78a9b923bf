// One line at the foot of the window, on what was just done or went wrong.

import { createStore, html, useEffect } from "../lib/ui.js";
import { Icon } from "./icons.js";

const SHOWN_MS = 7000;
const toast = createStore({ message: null });

/** `action` is a button's label and what it does. */
export const say = (text, action) => toast.set({ message: text && { text, action } });

export const sayError = (error, action) => toast.set({ message: { text: error.message, action, isError: true } });

/** Return a function that tells of its failure instead of throwing. */
export const reporting =
  (work) =>
  async (...values) => {
    try {
      return await work(...values);
    } catch (error) {
      sayError(error);
    }
  };

export function Toast() {
  const { message } = toast.use();
  useEffect(() => {
    const timer = message && !message.isError && setTimeout(() => say(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
  const [label, run] = message?.action || [];
  return html`
    <div id="toast" role="status" class=${message?.isError ? "error" : ""} hidden=${!message}>
      <span>${message?.text}</span>
      ${label && html`<button onClick=${() => (say(null), run())}>${label}</button>`}
      <button class="plain" aria-label="Close" onClick=${() => say(null)}><${Icon} name="close" /></button>
    </div>
  `;
}
