// Upload a table, confirm how it was read, and start a job.

import { byId, call, cell, element, guarded, json } from "./page.js";

const KINDS = ["numeric", "categorical", "date", "identifier", "text", "constant"];
const MOST_SHOWN = 200;
let file, dataset, target, kinds, excluded, disposable, uploads = 0;

const discard = (id) => call(`datasets/${id}`, { method: "DELETE" }).catch(() => {});

async function upload() {
  if (!file) return;
  const body = new FormData(), turn = ++uploads;
  for (const [name, value] of new FormData(byId("read-options"))) if (value.name ?? value) body.append(name, value);
  body.append("file", file);
  body.append("kinds", JSON.stringify(Object.fromEntries(kinds)));
  if (target) body.append("target", target);
  byId("drop-title").textContent = `Reading ${file.name}…`;
  byId("start").disabled = true;
  try {
    const stored = await json("datasets", { method: "POST", body });
    if (turn !== uploads) return discard(stored.id);
    if (disposable) discard(disposable); // the same file, read another way, and used by no job
    dataset = stored;
    disposable = stored.id;
    show();
    byId("start").disabled = false;
  } finally {
    byId("drop-title").textContent = file.name;
  }
}

function columnRow({ name, kind, missing, reason }) {
  const usable = name !== dataset.target && KINDS.indexOf(kind) < 2;
  const use = element("input", { type: "checkbox", checked: usable && !excluded.has(name), disabled: !usable, ariaLabel: `Use ${name}` });
  use.onchange = () => (use.checked ? excluded.delete(name) : excluded.add(name));
  const choice = element("select", { ariaLabel: `Kind of ${name}` }, ...KINDS.map((each) => new Option(each, each, false, each === kind)));
  choice.onchange = guarded(() => kinds.set(name, choice.value) && upload());
  const note = element("span", { className: "soft" }, name === dataset.target ? " the target" : reason ? ` ${reason}` : "");
  const title = element("td", { className: "name" }, name, note);
  return element("tr", {}, cell(use), title, cell(choice), cell(missing ? missing.toLocaleString() : "", "number"));
}

function showColumns() {
  const wanted = byId("filter").value.toLowerCase();
  const matching = dataset.columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  byId("columns").replaceChildren(...matching.slice(0, MOST_SHOWN).map(columnRow));
  byId("more-columns").textContent = matching.length > MOST_SHOWN ? `The first ${MOST_SHOWN} of ${matching.length.toLocaleString()} are shown.` : "";
}

function show() {
  const { columns, n_rows, classes, warnings } = dataset;
  byId("shape").textContent = `${n_rows.toLocaleString()} rows, ${columns.length.toLocaleString()} columns`;
  byId("dataset-warnings").replaceChildren(...warnings.map(({ message }) => element("p", { className: "notice" }, message)));
  const offered = columns.filter(({ name }, at) => at < 1000 || at >= columns.length - 1000 || name === dataset.target);
  byId("target").replaceChildren(new Option("choose a column", ""), ...offered.map(({ name }) => new Option(name, name, false, name === dataset.target)));
  const counted = Object.entries(classes).map(([label, count]) => `${label} (${count.toLocaleString()})`);
  byId("classes").textContent = counted.length ? `Classes: ${counted.join(", ")}` : "";
  byId("filter").hidden = columns.length <= 20;
  byId("confirm").hidden = false;
  byId("drop").classList.add("filled");
  showColumns();
}

function startOver() {
  [target, kinds, excluded] = [null, new Map(), new Set()];
  byId("confirm").hidden = true;
  byId("filter").value = "";
  return upload();
}

async function start() {
  const spec = { dataset_id: dataset.id, optimizer: byId("optimizer").value, max_features: byId("max-features").valueAsNumber || null };
  spec.exclude = [...excluded].filter((name) => name !== dataset.target);
  const job = await json("jobs", { method: "POST", body: JSON.stringify(spec) });
  disposable = null;
  location.hash = job.id;
}

export async function listOptimizers() {
  if (byId("optimizer").length) return;
  const { items } = await json("optimizers");
  byId("optimizer").replaceChildren(...items.map(({ name, title }) => new Option(title, name, false, name === "auto")));
}

byId("file").onchange = guarded(({ target: input }) => {
  file = input.files[0] ?? file;
  input.value = ""; // so that a mended file of the same name can be chosen again
  return startOver();
});
byId("read-options").onchange = byId("read-options").onsubmit = guarded(startOver);
byId("target").onchange = guarded(() => (target = byId("target").value) && upload());
byId("filter").oninput = showColumns;
byId("confirm").onsubmit = guarded(start);
window.ondragover = (event) => event.preventDefault();
window.ondrop = (event) => {
  if (event.target.type === "file" || !event.dataTransfer.files.length) return;
  event.preventDefault();
  [file, location.hash] = [event.dataTransfer.files[0], ""];
  guarded(startOver)();
};
