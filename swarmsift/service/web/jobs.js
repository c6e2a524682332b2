// Follow one job to its report, and list earlier ones.

import { byId, call, cell, element, guarded, json, showProblem } from "./page.js";

const TITLES = { queued: "Waiting for a worker…", running: "Searching…", succeeded: "Done", cancelled: "Cancelled" };
const names = new Map();
let cursor, following = 0;

export const currentJob = () => /^#(job_\w+)$/.exec(location.hash)?.[1];

function tableName(id) {
  if (!names.has(id)) names.set(id, json(`datasets/${id}`).then(({ name }) => name, () => "deleted table"));
  return names.get(id);
}

async function jobRow({ id, spec, status, created_at }) {
  const link = element("a", { href: `#${id}` }, await tableName(spec.dataset_id));
  const remove = element("button", { className: "link" }, "Delete");
  remove.onclick = guarded(async () => {
    if (!confirm("Delete this job, its result and, if no other job uses it, its table?")) return;
    await call(`jobs/${id}`, { method: "DELETE" });
    const others = await json(`jobs?limit=1&dataset_id=${spec.dataset_id}`);
    if (!others.items.length) await call(`datasets/${spec.dataset_id}`, { method: "DELETE" }).catch(() => {});
    await listJobs();
  });
  const when = new Date(created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const title = element("td", { className: "name" }, link, element("span", { className: "soft" }, ` ${spec.optimizer}`));
  return element("tr", {}, title, cell(when, "soft"), cell(status), cell(remove, "number"));
}

export async function listJobs(after) {
  const page = await json(`jobs?limit=15${after ? `&after=${after}` : ""}`);
  byId("jobs")[after ? "append" : "replaceChildren"](...(await Promise.all(page.items.map(jobRow))));
  cursor = page.next;
  byId("older").hidden = !cursor;
  byId("earlier").hidden = !byId("jobs").rows.length;
}

function showStanding({ status, error, finished_at, progress: { fraction, eta_s, evaluations, best } }) {
  byId("status").textContent = error ? `Failed: ${error.detail}` : TITLES[status];
  byId("bar").value = fraction;
  byId("bar").hidden = byId("cancel").hidden = Boolean(finished_at);
  const left = eta_s && !finished_at ? `, about ${eta_s < 90 ? `${Math.ceil(eta_s)} s` : `${Math.round(eta_s / 60)} min`} left` : "";
  byId("pace").textContent = `${evaluations.toLocaleString()} candidates scored${left}`;
  const some = best && best.selected.slice(0, 30).join(", ") + (best.selected.length > 30 ? ", …" : "");
  byId("best").textContent = best ? `Best so far, with ${best.selected.length} columns and a search score of ${best.score.toFixed(3)}: ${some}` : "";
}

export async function followJob(id) {
  const turn = ++following, current = () => turn === following && currentJob() === id;
  byId("report").hidden = byId("downloads").hidden = byId("standing").hidden = byId("cancel").hidden = true;
  for (let wait = 0; current(); wait = 0.5) {
    let job;
    try {
      job = await json(`jobs/${id}?wait=${wait}`);
    } catch (error) {
      if (error.status < 500) throw error;
      showProblem(new Error("The service is not answering. The job is safe; trying again."));
      await new Promise((resume) => setTimeout(resume, 2000));
      continue;
    }
    const report = job.status === "succeeded" && (await (await call(`jobs/${id}/report`)).text());
    if (!current()) return;
    showProblem(null);
    showStanding(job);
    byId("standing").hidden = Boolean(report);
    if (report) {
      byId("report").srcdoc = report;
      byId("held-out").hidden = !job.result.metrics;
      byId("report").hidden = byId("downloads").hidden = false;
    }
    if (job.finished_at) return;
  }
}

byId("report").onload = ({ target: frame }) => {
  const page = frame.contentDocument.documentElement;
  new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 2}px`)).observe(page);
};
byId("older").onclick = guarded(() => listJobs(cursor));
byId("cancel").onclick = guarded(() => call(`jobs/${currentJob()}/cancel`, { method: "POST" }));
for (const button of byId("downloads").children) {
  button.onclick = guarded(async () => {
    const id = currentJob(), href = URL.createObjectURL(await (await call(`jobs/${id}/${button.dataset.path}`)).blob());
    element("a", { href, download: id + button.dataset.ending }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
