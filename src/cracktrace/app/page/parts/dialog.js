// Modal forms. One that fails stays open, with all that was typed, and says why.

import { createStore, html, useLayoutEffect, useRef, useState } from "../lib/ui.js";

const dialogs = createStore({ shown: null });

export const openDialog = (Component, props) => dialogs.set({ shown: html`<${Component} ...${props} />` });
export const closeDialog = () => dialogs.set({ shown: null });
export const isDialogOpen = () => dialogs.shown !== null;
export const Dialogs = () => dialogs.use().shown;

/** `onSubmit` gets the form's fields by name. Without it there is only a button that closes. */
export function Dialog({
  title,
  confirm = "Save",
  onSubmit,
  onClose,
  extra,
  isConfirmFocused,
  className = "",
  children,
}) {
  const element = useRef();
  const [error, setError] = useState("");
  const [isBusy, setBusy] = useState(false);
  // It opens before its children's effects run, so that a viewer among them finds its size.
  const [attach] = useState(() => (dialog) => (element.current = dialog)?.showModal());
  useLayoutEffect(() => {
    const dialog = element.current;
    return () => (dialog.close(), onClose?.());
  }, []);

  async function submit(event) {
    event.preventDefault();
    setBusy(true);
    try {
      await onSubmit(Object.fromEntries(new FormData(event.target)));
      if (element.current) closeDialog();
    } catch (failure) {
      setError(failure.message);
      setBusy(false);
      element.current?.querySelector("[autofocus]")?.select?.();
    }
  }

  return html`
    <dialog ref=${attach} class=${className} oncancel=${closeDialog} aria-label=${title}>
      <form onSubmit=${submit}>
        <h2>${title}</h2>
        ${children}
        <p class="notice error" role="alert" hidden=${!error}>${error}</p>
        <footer>
          ${extra}
          <button type="button" onClick=${closeDialog}>${onSubmit ? "Cancel" : "Close"}</button>
          ${onSubmit && html`<button class="primary" autofocus=${isConfirmFocused} disabled=${isBusy}>${confirm}</button>`}
        </footer>
      </form>
    </dialog>
  `;
}
