// The small parts that several views are made of.

import { download } from "./api.js";
import { useAction } from "./hooks.js";
import { html, useState } from "./vendor/htm-preact.js";
import { LABELS } from "./wording.js";

const MOST_OFFERED = 200; // columns in one list

export function Button({ action, children, ...properties }) {
  const [handle, isBusy] = useAction(action);
  return html`<button type="button" aria-busy=${isBusy} onClick=${handle} ...${properties}>${children}</button>`;
}

export function Download({ path, options, children }) {
  return html`<${Button} action=${() => download(path, options)}>${children}<//>`;
}

export const Notices = ({ notices }) => notices.map(({ message }) => html`<p class="notice">${message}</p>`);

// In the next three, `form` is { values, set }, and `name` is a field of the API.
export function Choice({ form, name, options, ...properties }) {
  const value = form.values[name] ?? "";
  return html`
    <label>
      ${LABELS[name]}
      <select id=${name} value=${value} onChange=${(event) => form.set(name, event.target.value)} ...${properties}>
        ${options.map(([own, title]) => html`<option key=${own} value=${own}>${title}</option>`)}
      </select>
    </label>
  `;
}

export function Entry({ form, name, commits = "onInput", ...properties }) {
  const listener = { [commits]: (event) => form.set(name, event.target.value) };
  return html`
    <label>${LABELS[name]} <input id=${name} defaultValue=${form.values[name]} ...${listener} ...${properties} /></label>
  `;
}

export function ColumnChoice({ form, name, columns, none, ...properties }) {
  const [wanted, setWanted] = useState("");
  const matching = columnsMatching(columns, wanted).map((column) => column.name);
  const offered = new Set([form.values[name], ...matching.slice(0, MOST_OFFERED)].filter(Boolean));
  const options = [["", none], ...[...offered].map((column) => [column, column])];
  const choice = html`<${Choice} form=${form} name=${name} options=${options} ...${properties} />`;
  if (columns.length <= MOST_OFFERED) return choice;

  function chooseTheMatch() {
    if (matching.includes(wanted)) form.set(name, wanted);
    else if (matching.length === 1) form.set(name, matching[0]);
  }
  return html`
    <div class="searchable">
      ${choice}
      <${Search} label=${`Search for “${LABELS[name]}”`} onWanted=${setWanted} onEnter=${chooseTheMatch} />
    </div>
  `;
}

export function columnsMatching(columns, wanted) {
  const lowered = wanted.trim().toLowerCase();
  return columns.filter(({ name }) => name.toLowerCase().includes(lowered));
}

export function Search({ label, onWanted, onEnter = () => {}, ...properties }) {
  function keepFromSubmitting(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    onEnter();
  }
  return html`
    <input type="search" placeholder=${label} aria-label=${label} ...${properties}
      onInput=${(event) => onWanted(event.target.value)} onKeyDown=${keepFromSubmitting} />
  `;
}

export function FileInput({ onFile, ...properties }) {
  function take({ target: input }) {
    const [file] = input.files;
    input.value = ""; // so that a mended file of the same name can be chosen again
    if (file) onFile(file);
  }
  return html`<input type="file" onChange=${take} ...${properties} />`;
}

// `options` are [value, title], and `chosen` is a list of values.
export function Ticks({ legend, options, chosen, onChosen }) {
  const toggle = (value) => onChosen(chosen.includes(value) ? chosen.filter((own) => own !== value) : [...chosen, value]);
  return html`
    <fieldset class="ticks">
      <legend>${legend}</legend>
      ${options.map(([value, title]) => html`
        <label key=${value}>
          <input type="checkbox" checked=${chosen.includes(value)} onChange=${() => toggle(value)} /> ${title}
        </label>
      `)}
    </fieldset>
  `;
}

// A title is a text, or [text, class].
export function Listing({ id, titles, children }) {
  const heading = ([title, kind]) => html`<th class=${kind}>${title}</th>`;
  return html`
    <div class="scroll"><table>
      <thead><tr>${titles.map((title) => heading([title].flat()))}</tr></thead>
      <tbody id=${id}>${children}</tbody>
    </table></div>
  `;
}
