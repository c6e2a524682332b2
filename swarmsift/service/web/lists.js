// The owner's jobs, comparisons and stored tables, newest first.

import { get, remove } from "./api.js";
import { Button, Listing } from "./controls.js";
import { useLoaded } from "./hooks.js";
import { html, useState } from "./vendor/htm-preact.js";
import { counted, figure, listed, moment } from "./wording.js";

const PAGE_SIZE = 15;
const REFRESH_MS = 2000;

// Always from the newest, so that an item is never shown twice, whatever was added or deleted meanwhile.
async function newest(path, filters, count) {
  const items = [];
  let next = null;
  do {
    const query = new URLSearchParams({ ...filters, limit: Math.min(count - items.length, 1000) });
    if (next) query.set("after", next);
    const page = await get(`${path}?${query}`);
    items.push(...page.items);
    next = page.next;
  } while (next && items.length < count);
  return { items, hasMore: Boolean(next) };
}

function List({ path, filters = {}, title, titles, row, question, refreshMs = null, changes, onDeleted }) {
  const [count, setCount] = useState(PAGE_SIZE);
  const [deletions, setDeletions] = useState(0);
  const page = useLoaded(() => newest(path, filters, count), [count, deletions, changes], () => refreshMs);
  if (!page?.items.length) return null;

  async function deleteItem(item) {
    if (!confirm(question(item))) return;
    await remove(`${path}/${item.id}`);
    setDeletions(deletions + 1);
    onDeleted?.(item.id);
  }

  return html`
    <section>
      <h2>${title}</h2>
      <${Listing} id=${path} titles=${[...titles, ""]}>
        ${page.items.map((item) => html`
          <tr key=${item.id}>
            ${row(item)}
            <td class="number"><${Button} class="link" action=${() => deleteItem(item)}>Delete<//></td>
          </tr>
        `)}
      <//>
      ${page.hasMore && html`
        <${Button} class="link" action=${() => setCount(page.items.length + PAGE_SIZE)}>Older ${title.toLowerCase()}<//>
      `}
    </section>
  `;
}

async function tableName(id) {
  try {
    return (await get(`datasets/${id}`)).name;
  } catch (error) {
    if (error.status === 404) return "deleted table";
    throw error;
  }
}

function JobCells({ job, metrics }) {
  const { id, spec, status } = job;
  const name = useLoaded(() => tableName(spec.dataset_id), []);
  const result = useLoaded(() => (status === "succeeded" ? get(`jobs/${id}/result`) : null), [status]);
  const { selected, columns } = result?.features ?? {};
  const metric = metrics?.items.find((each) => each.name === spec.metric);
  const score = result?.metrics?.[spec.metric];
  return html`
    <td class="name"><a href=${`#${id}`}>${name}</a> <span class="soft">${spec.optimizer}</span></td>
    <td class="soft wide-only">${moment(job.created_at)}</td>
    <td>${status === "running" ? `running, ${Math.floor(100 * job.progress.fraction)}%` : status}</td>
    <td class="number">${result && `${selected.length.toLocaleString()} of ${columns.length.toLocaleString()}`}</td>
    <td>${score !== undefined && html`${figure(score)} <span class="soft">${metric?.title}</span>`}</td>
  `;
}

export function Jobs() {
  const metrics = useLoaded(() => get("metrics"), []);
  return html`
    <${List} path="jobs" filters=${{ in_comparison: false }} title="Jobs" refreshMs=${REFRESH_MS}
      titles=${["Table", ["Started", "wide-only"], "Status", ["Kept", "number"], "On unseen rows"]}
      row=${(job) => html`<${JobCells} job=${job} metrics=${metrics} />`}
      question=${() => "Delete this job with its result and its model? Its table stays."} />
  `;
}

export const methodsOf = ({ optimizers }) => listed(optimizers.map((entry) => entry.label ?? entry), 6);
export const tablesOf = ({ dataset_names }) => listed(Object.values(dataset_names), 3);

export function Comparisons() {
  const row = (comparison) => html`
    <td class="name">
      <a href=${`#${comparison.id}`}>${methodsOf(comparison)}</a> <span class="soft">on ${tablesOf(comparison)}</span>
    </td>
    <td class="soft wide-only">${moment(comparison.created_at)}</td>
    <td>${comparison.status}</td>
    <td class="number">${comparison.jobs.succeeded ?? 0} of ${comparison.job_ids.length}</td>
  `;
  return html`
    <${List} path="comparisons" title="Comparisons" refreshMs=${REFRESH_MS} row=${row}
      titles=${["Methods", ["Started", "wide-only"], "Status", ["Jobs done", "number"]]}
      question=${({ job_ids }) => `Delete this comparison with its ${counted(job_ids.length, "job")}?`} />
  `;
}

export function Tables({ changes, onUse, onDeleted }) {
  const row = (dataset) => html`
    <td class="name">${dataset.name}</td>
    <td class="soft wide-only">${moment(dataset.created_at)}</td>
    <td class="number">${dataset.n_rows.toLocaleString()} × ${dataset.columns.length.toLocaleString()}</td>
    <td class="number"><${Button} class="link" action=${() => onUse(dataset)}>Use<//></td>
  `;
  return html`
    <${List} path="datasets" title="Tables" changes=${changes} row=${row} onDeleted=${onDeleted}
      titles=${["Name", ["Uploaded", "wide-only"], ["Rows × columns", "number"], ""]}
      question=${({ name }) => `Delete ${name}? Its finished jobs keep their results and models.`} />
  `;
}
