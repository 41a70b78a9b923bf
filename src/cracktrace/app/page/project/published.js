// Screens that show the report's own figures wait until those follow every edit and setting.

import { whenNotesSaved } from "../elements/notes.js";
import { post } from "../lib/api.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";
import { Empty, Waiting } from "../parts/fields.js";
import { changeProject, current, inProject, isBusy } from "./state.js";

/** Return the outputs' `version`, or else a `placeholder` to show. */
export function usePublished() {
  const { project } = current.use();
  const [state, setState] = useState({});
  const [rounds, setRounds] = useState(0);
  const [tried, plan] = [useRef(), JSON.stringify(project.plan)];

  async function publish() {
    // Settings are applied without asking, once. New photos are not, because that takes long.
    if (!project.is_applied && tried.current !== plan) {
      tried.current = plan;
      await changeProject("run", { settings_only: true });
      if (isBusy(current.project)) return {};
    }
    await whenNotesSaved();
    return post(inProject("publish"));
  }

  useEffect(() => {
    let isWanted = true;
    setState({});
    if (!isBusy(project))
      publish().then(
        (outcome) => isWanted && setState({ ...outcome, plan }),
        (error) => isWanted && setState({ error }),
      );
    return () => (isWanted = false);
  }, [isBusy(project), plan, rounds]);
  if (state.error)
    return {
      placeholder: html`<${Empty} title="The report could not be written"><p role="alert">${state.error.message}</p><//>`,
    };
  if (state.version && state.plan === plan && !isBusy(project))
    return { ...state, refresh: () => setRounds(rounds + 1) };
  const cause = isBusy(project) ? `${project.job.title}. This follows when that is done.` : "Updating the report…";
  return { placeholder: html`<${Waiting}>${cause}<//>` };
}
