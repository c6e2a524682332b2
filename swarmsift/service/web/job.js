// One job: its progress, then its report, its downloads and its model.

import { post } from "./api.js";
import { Download } from "./controls.js";
import { useAction } from "./hooks.js";
import { Predict } from "./predict.js";
import { html, render } from "./vendor/htm-preact.js";
import { counted, duration, figure, listed } from "./wording.js";
import { Actions, isFinal, Report, Standing, useFollowed } from "./work.js";

const MOST_NAMED = 30;

function Progress({ job }) {
  const { fraction, eta_s, evaluations, best } = job.progress;
  return html`
    <${Standing} work=${job} running="Searching…" fraction=${fraction}>
      <p class="soft">${counted(evaluations, "candidate")} scored${eta_s ? `, about ${duration(eta_s)} left` : ""}</p>
      ${best && html`
        <p id="best">
          Best so far, with ${counted(best.selected.length, "column")} and a search score of ${figure(best.score)}:
          ${" "}${listed(best.selected, MOST_NAMED)}
        </p>
      `}
    <//>
  `;
}

function Downloads({ path, result }) {
  return html`
    <${Download} path=${`${path}/report`}>Report<//>
    <${Download} path=${`${path}/data.csv`}>Reduced table<//>
    ${result.metrics && html`<${Download} path=${`${path}/predictions.csv`}>Held-out predictions<//>`}
    <${Download} path=${`${path}/model?format=skops`}>skops model<//>
    <${Download} path=${`${path}/model?format=onnx`}>ONNX model<//>
  `;
}

export function JobView({ id }) {
  const path = `jobs/${id}`;
  const { work: job, report } = useFollowed(path);
  const [runAgain] = useAction(async (_, size) => {
    const again = await post("jobs", { ...job.spec, min_features: size, max_features: size });
    location.hash = again.id;
  });

  function offerSizes(shown) {
    for (const cell of shown.querySelectorAll("[data-size]")) {
      const size = Number(cell.dataset.size);
      render(html`<button class="link" onClick=${(event) => runAgain(event, size)}>Run with ${size}</button>`, cell);
    }
  }

  return html`
    <main id="job">
      <${Actions} path=${path} work=${job}>${job?.result && html`<${Downloads} path=${path} result=${job.result} />`}<//>
      ${job && !isFinal(job) && html`<${Progress} job=${job} />`}
      ${job?.result && html`<${Predict} path=${`${path}/predict`} result=${job.result} />`}
      ${report && html`<${Report} report=${report} onShown=${offerSizes} />`}
    </main>
  `;
}
