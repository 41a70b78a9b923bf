// The open project, as the server last described it.

import { get, post, put } from "../lib/api.js";
import { app } from "../lib/app.js";
import { createStore } from "../lib/ui.js";

export const current = createStore({ project: null });

export const inProject = (path = "") => `projects/${app.projectId}${path && "/"}${path}`;

let [asked, answered] = [0, 0];

/** Replies may overtake each other, or come after the project was left. */
async function take(reply) {
  const number = ++asked;
  const project = await reply;
  if (number > answered && project.id === app.projectId) {
    answered = number;
    current.set({ project });
  }
}

export const refreshProject = () => take(get(inProject()));

/** Send a change that is answered with the project's new state. */
export async function changeProject(path, body) {
  const project = await post(inProject(path), body);
  await take(project);
}

/** Send a drawing, a table or a template. */
export const sendFile = (kind, file, query = {}) =>
  put(`${inProject(`uploads/${kind}`)}?${new URLSearchParams({ name: file.name, ...query })}`, file);

export const isBusy = (project) => Boolean(project.job?.is_running);

export const hasResults = (project) => project.counts?.inspected > 0;

/** Whether a run was stopped, or photos were added or removed since. */
export const isRunDue = (project) => project.uninspected > 0 || project.is_cut_short;

/** Whether photos or settings have changed since the results were made. */
export const isBehind = (project) => isRunDue(project) || (hasResults(project) && !project.is_applied);
