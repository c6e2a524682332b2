// What to do with the table in hand: run one method on it, or compare several.

import { get, post, Problem } from "./api.js";
import { Columns } from "./columns.js";
import { Choice, ColumnChoice, Entry, Notices, Ticks } from "./controls.js";
import { useAction, useLoaded } from "./hooks.js";
import { html, useState } from "./vendor/htm-preact.js";
import { capitalised, counted, inNaturalOrder, LABELS, listed } from "./wording.js";

const FIRST_VALUES = { optimizer: "auto", optimizers: [], dataset_ids: [], runs: "10", max_evaluations: "500" };
const TASKS = [["", "by the target"], ["classification", "Classes"], ["regression", "Numbers"]];
const MOST_CLASSES_NAMED = 30;
const MOST_TABLES_OFFERED = 50;

const numberOrNull = (text) => (text ? Number(text) : null);
const titled = (items) => items.map(({ name, title }) => [name, capitalised(title)]);

async function loadOffers() {
  const lists = await Promise.all(["optimizers", "models", "metrics"].map((path) => get(path)));
  const [optimizers, models, metrics] = lists.map(({ items }) => items);
  return { optimizers, models, metrics };
}

// What a job and a comparison share. Columns that the table has lost, by being read another way, are left out.
function specOf(values, dataset, target, excluded) {
  const others = new Set(dataset.columns.map(({ name }) => name).filter((name) => name !== target));
  const columnOrNull = (name) => (dataset.columns.some((column) => column.name === name) ? name : null);
  return {
    target: target === dataset.target ? null : target,
    task: values.task || null,
    classifier: values.classifier || null,
    metric: values.metric || null,
    seed: numberOrNull(values.seed),
    max_features: numberOrNull(values.max_features),
    group_by: columnOrNull(values.group_by),
    order_by: columnOrNull(values.order_by),
    exclude: [...excluded].filter((name) => others.has(name)),
  };
}

function startJob(values, spec, dataset, optimizers) {
  const method = optimizers.find(({ name }) => name === values.optimizer);
  if (spec.max_features && !method.selects) {
    throw new Problem(
      `“${method.title}” tunes the model and keeps every column. ` +
        `Empty “${LABELS.max_features}”, or choose another method.`,
    );
  }
  return post("jobs", { ...spec, dataset_id: dataset.id, optimizer: method.name });
}

function startComparison(values, spec, dataset) {
  if (values.optimizers.length < 2) throw new Problem("Tick at least two methods to compare.");
  return post("comparisons", {
    dataset_ids: [dataset.id, ...values.dataset_ids],
    optimizers: values.optimizers,
    runs: Number(values.runs),
    spec: { ...spec, max_evaluations: Number(values.max_evaluations) },
  });
}

function Classes({ classes }) {
  const labels = Object.keys(classes).sort(inNaturalOrder);
  const withCounts = labels.map((label) => `${label} (${classes[label].toLocaleString()})`);
  return labels.length > 0 && html`<p id="classes" class="soft">Classes: ${listed(withCounts, MOST_CLASSES_NAMED)}</p>`;
}

function MoreOptions({ form, offers, columns }) {
  const { task } = form.values;
  const models = offers.models
    .filter(({ titles }) => !task || titles[task])
    .map(({ name, titles }) => ({ name, title: titles[task] ?? [...new Set(Object.values(titles))].join(" or ") }));
  const metrics = offers.metrics.filter((metric) => metric.searchable && (!task || metric.task === task));
  return html`
    <div class="fields">
      <${Choice} form=${form} name="task" options=${TASKS} />
      <${Choice} form=${form} name="classifier" options=${[["", "the method's"], ...titled(models)]} />
      <${Choice} form=${form} name="metric" options=${[["", "automatic"], ...titled(metrics)]} />
      <${Entry} form=${form} name="seed" type="number" min="0" placeholder="drawn" />
      <${ColumnChoice} form=${form} name="group_by" columns=${columns} none="no groups" />
      <${ColumnChoice} form=${form} name="order_by" columns=${columns} none="none" />
    </div>
  `;
}

function ComparisonOptions({ form, optimizers, dataset }) {
  const stored = useLoaded(() => get(`datasets?limit=${MOST_TABLES_OFFERED}`), [dataset.id]);
  const others = (stored?.items ?? []).filter(({ id, target }) => id !== dataset.id && target !== null);
  const ticks = (name) => ({ chosen: form.values[name], onChosen: (chosen) => form.set(name, chosen) });
  return html`
    <${Ticks} legend=${LABELS.optimizers} options=${titled(optimizers)} ...${ticks("optimizers")} />
    ${others.length > 0 && html`
      <${Ticks} legend="Also on these tables" options=${others.map(({ id, name }) => [id, name])} ...${ticks("dataset_ids")} />
    `}
    <div class="fields">
      <${Entry} form=${form} name="runs" type="number" min="1" required />
      <${Entry} form=${form} name="max_evaluations" type="number" min="1" required />
    </div>
  `;
}

export function Setup({ reading }) {
  const { dataset } = reading;
  const offers = useLoaded(loadOffers, []);
  const [values, setValues] = useState(FIRST_VALUES);
  const [excluded, setExcluded] = useState(new Set());
  const [isComparison, setIsComparison] = useState(false);

  function set(name, value) {
    const suitsTheOldTask = name === "task" ? { metric: "" } : {};
    setValues((before) => ({ ...before, ...suitsTheOldTask, [name]: value }));
  }
  const form = { values, set };
  const isColumn = dataset.columns.some(({ name }) => name === reading.values.target);
  const target = isColumn ? reading.values.target : dataset.target;

  const [start, isStarting] = useAction(async () => {
    const spec = specOf(values, dataset, target, excluded);
    const starting = isComparison ? startComparison : startJob;
    const { id } = await starting(values, spec, dataset, offers.optimizers);
    reading.keep();
    location.hash = id;
  });

  const isReady = offers && !reading.isBusy && !reading.hasFailed;
  return html`
    <form id="confirm" onSubmit=${start}>
      <h2 id="shape">${counted(dataset.n_rows, "row")}, ${counted(dataset.columns.length, "column")}</h2>
      <div><${Notices} notices=${dataset.warnings} /></div>
      <div class="fields">
        <${ColumnChoice} form=${{ values: { target }, set: reading.set }} name="target" columns=${dataset.columns}
          none="choose a column" required />
        ${!isComparison && html`<${Choice} form=${form} name="optimizer" options=${titled(offers?.optimizers ?? [])} />`}
        <${Entry} form=${form} name="max_features" type="number" min="1" placeholder="any number" />
        <button id="start" class="primary" disabled=${!isReady} aria-busy=${isStarting}>
          ${isComparison ? "Compare" : "Start"}
        </button>
      </div>
      ${target === dataset.target && html`<${Classes} classes=${dataset.classes} />`}
      <label>
        <input type="checkbox" checked=${isComparison} onChange=${() => setIsComparison(!isComparison)} />
        ${" "}Compare several methods
      </label>
      ${offers && isComparison && html`
        <${ComparisonOptions} form=${form} optimizers=${offers.optimizers} dataset=${dataset} />
      `}
      <details id="more">
        <summary>Task, model, metric and splits</summary>
        ${offers && html`<${MoreOptions} form=${form} offers=${offers} columns=${dataset.columns} />`}
      </details>
      <${Columns} reading=${reading} target=${target} excluded=${excluded} onExcluded=${setExcluded} />
    </form>
  `;
}
