// One comparison: its progress, then its report and its tables.

import { Download } from "./controls.js";
import { methodsOf, tablesOf } from "./lists.js";
import { html } from "./vendor/htm-preact.js";
import { counted } from "./wording.js";
import { Actions, isFinal, Report, Standing, useFollowed } from "./work.js";

function Progress({ comparison }) {
  const { queued = 0, running = 0 } = comparison.jobs;
  const total = comparison.job_ids.length;
  const done = total - queued - running;
  return html`
    <${Standing} work=${comparison} running="Comparing…" fraction=${done / total}>
      <p>${methodsOf(comparison)} on ${tablesOf(comparison)}</p>
      <p class="soft">${done.toLocaleString()} of ${counted(total, "job")} done</p>
    <//>
  `;
}

function Downloads({ path }) {
  return html`
    <${Download} path=${`${path}/report`}>Report<//>
    <${Download} path=${`${path}/summary.csv?part=results`}>Results<//>
    <${Download} path=${`${path}/summary.csv?part=ranks`}>Ranks<//>
    <${Download} path=${`${path}/summary.csv?part=pairs`}>Pairs<//>
  `;
}

export function ComparisonView({ id }) {
  const path = `comparisons/${id}`;
  const { work: comparison, report } = useFollowed(path);
  return html`
    <main id="comparison">
      <${Actions} path=${path} work=${comparison}>${report && html`<${Downloads} path=${path} />`}<//>
      ${comparison && !isFinal(comparison) && html`<${Progress} comparison=${comparison} />`}
      ${report && html`<${Report} report=${report} />`}
    </main>
  `;
}
