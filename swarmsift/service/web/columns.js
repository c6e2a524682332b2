// How each column was read, a page at a time.

import { get } from "./api.js";
import { columnsMatching, Listing, Search } from "./controls.js";
import { useLoaded } from "./hooks.js";
import { html, useMemo, useState } from "./vendor/htm-preact.js";
import { LABELS } from "./wording.js";

const FEATURE_KINDS = ["numeric", "categorical"];
const KINDS = [...FEATURE_KINDS, "date", "identifier", "text", "constant"];
const PAGE_SIZE = 20;
const TITLES = [LABELS.exclude, "Column", "Some values", LABELS.kinds, ["Missing", "number"]];

async function loadSamples(dataset, columns) {
  if (!columns.length) return new Map();
  const query = new URLSearchParams(columns.map(({ position }) => ["position", position]));
  try {
    const { items } = await get(`datasets/${dataset.id}/samples?${query}`);
    return new Map(items.map(({ name, values }) => [name, values]));
  } catch (error) {
    if (error.status === 404) return new Map(); // a new reading has just replaced it
    throw error;
  }
}

function ColumnRow({ column, samples, reading, isTarget, isExcluded, onToggle }) {
  const { name, missing, reason } = column;
  const kind = reading.kinds.get(name) ?? column.kind;
  const isUsable = !isTarget && FEATURE_KINDS.includes(kind);
  return html`
    <tr>
      <td>
        <input type="checkbox" aria-label=${`Use ${name}`} checked=${isUsable && !isExcluded} disabled=${!isUsable}
          onChange=${onToggle} />
      </td>
      <td class="name">${name} <span class="soft">${isTarget ? "the target" : reason}</span></td>
      <td class="name soft">${samples?.join(" · ")}</td>
      <td>
        <select aria-label=${`Kind of ${name}`} value=${kind} disabled=${!reading.file}
          onChange=${(event) => reading.setKind(name, event.target.value)}>
          ${KINDS.map((each) => html`<option value=${each}>${each}</option>`)}
        </select>
      </td>
      <td class="number">${missing ? missing.toLocaleString() : ""}</td>
    </tr>
  `;
}

function Pager({ first, total, onFirst }) {
  const last = Math.min(first + PAGE_SIZE, total);
  return html`
    <p class="pager">
      <span class="soft" aria-live="polite">${first + 1} to ${last} of ${total.toLocaleString()}</span>
      <button type="button" class="link" onClick=${() => onFirst(Math.max(first - PAGE_SIZE, 0))}>Previous</button>
      <button type="button" class="link" onClick=${() => onFirst(last < total ? last : first)}>Next</button>
    </p>
  `;
}

export function Columns({ reading, target, excluded, onExcluded }) {
  const { dataset } = reading;
  const [wanted, setWanted] = useState("");
  const [askedFirst, setFirst] = useState(0);
  const numbered = useMemo(() => dataset.columns.map((column, position) => ({ ...column, position })), [dataset]);
  const matching = columnsMatching(numbered, wanted);
  const first = askedFirst < matching.length ? askedFirst : 0;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const samples = useLoaded(() => loadSamples(dataset, shown), [dataset, wanted, first]);

  function search(text) {
    setWanted(text);
    setFirst(0);
  }

  function toggle(name) {
    const changed = new Set(excluded);
    if (!changed.delete(name)) changed.add(name);
    onExcluded(changed);
  }

  return html`
    <section class="columns">
      <p class="pager">
        <button type="button" class="link skip" onClick=${() => document.getElementById("earlier").focus()}>
          Skip to earlier jobs
        </button>
        ${numbered.length > PAGE_SIZE && html`<${Search} id="filter" label="Find a column" onWanted=${search} />`}
      </p>
      <${Listing} id="columns" titles=${TITLES}>
        ${shown.map((column) => html`
          <${ColumnRow} key=${column.name} column=${column} samples=${samples?.get(column.name)} reading=${reading}
            isTarget=${column.name === target} isExcluded=${excluded.has(column.name)}
            onToggle=${() => toggle(column.name)} />
        `)}
      <//>
      ${matching.length === 0 && html`<p class="soft">No column has that in its name.</p>`}
      ${matching.length > PAGE_SIZE && html`<${Pager} first=${first} total=${matching.length} onFirst=${setFirst} />`}
    </section>
  `;
}
