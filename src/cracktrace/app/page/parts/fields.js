// Small parts of forms and lists.

import { html } from "../lib/ui.js";

/** A text box that keeps what is typed, whatever is drawn again around it. */
export const Field = ({ label, hint, value, ...input }) => html`
  <label class="field">
    <span>${label}</span>
    <input autocomplete="off" maxlength="300" defaultValue=${value ?? ""} ...${input} />
    ${hint && html`<small>${hint}</small>`}
  </label>
`;

/** `options` are pairs of a value and its label. */
export const Choices = ({ name, options, value }) => html`
  <div class="choices" role="radiogroup">
    ${options.map(
      ([own, label]) => html`
        <label><input type="radio" name=${name} value=${own} defaultChecked=${own === value} required />${label}</label>
      `,
    )}
  </div>
`;

export const Swatch = ({ colour }) => html`<i class="swatch" style=${{ background: colour ?? "transparent" }} />`;

export const Grade = ({ grade, colour }) =>
  grade && html`<span class="grade"><${Swatch} colour=${colour} />${grade}</span>`;

export const Empty = ({ title, children }) => html`<div class="empty"><h2>${title}</h2>${children}</div>`;

export const Waiting = ({ children }) => html`<div class="empty"><i class="spinner" /><p>${children}</p></div>`;

/** `rows` are pairs of a name and its value. */
export const Figures = ({ rows, id }) => html`
  <dl id=${id} class="figures">${rows.map(([name, text]) => html`<dt>${name}</dt><dd>${text}</dd>`)}</dl>
`;

/** `labels` go by the tabs' names. */
export const Tabs = ({ labels, chosen, onChoose }) => html`
  <div class="tabs" role="tablist">
    ${Object.entries(labels).map(
      ([name, label]) => html`
        <button role="tab" aria-selected=${String(name === chosen)} onClick=${() => onChoose(name)}>${label}</button>
      `,
    )}
  </div>
`;

export const PhotoSearch = ({ onSearch, ...input }) => html`
  <input
    type="search"
    placeholder="Find a photo"
    aria-label="Find a photo"
    onInput=${({ target }) => onSearch(target.value)}
    ...${input}
  />
`;

export const Options = ({ options }) => options.map(([value, label]) => html`<option value=${value}>${label}</option>`);

export const Select = ({ label, options, value, ...select }) => html`
  <label class="field">
    <span>${label}</span>
    <select ...${select}>
      ${options.map(([own, text]) => html`<option key=${own} value=${own} defaultSelected=${own === value}>${text}</option>`)}
    </select>
  </label>
`;

export const Suggestions = ({ id, values }) =>
  html`<datalist id=${id}>${values.map((value) => html`<option value=${value} />`)}</datalist>`;
