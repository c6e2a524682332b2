// Applies a finished job's model to a file of new rows.

import { formOf, post } from "./api.js";
import { Download, FileInput, Listing, Notices } from "./controls.js";
import { useAction } from "./hooks.js";
import { html, useState } from "./vendor/htm-preact.js";
import { counted, listed } from "./wording.js";

const MOST_SHOWN = 10; // rows
const MOST_NAMED = 30; // columns

function Predictions({ path, file, answer }) {
  const { predictions, probabilities, ids, warnings } = answer;
  const row = (predicted, at) => html`
    <tr>
      <td class="name">${ids ? ids[at] : at + 1}</td>
      <td class="name">${predicted.toLocaleString([], { maximumSignificantDigits: 6 })}</td>
      ${probabilities && html`<td class="number">${(100 * probabilities[at][predicted]).toFixed(1)}%</td>`}
    </tr>
  `;
  const titles = [ids ? "Id" : "Row", "Predicted", ...(probabilities ? [["Its probability", "number"]] : [])];
  const cut = predictions.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown` : "";
  return html`
    <${Notices} notices=${warnings} />
    <p class="actions">
      <span>${file.name}: ${counted(predictions.length, "row")}${cut}.</span>
      <${Download} path=${path} options=${{ method: "POST", body: formOf({ file }), accept: "text/csv" }}>
        All predictions
      <//>
    </p>
    <${Listing} id="predictions" titles=${titles}>${predictions.slice(0, MOST_SHOWN).map(row)}<//>
  `;
}

export function Predict({ path, result }) {
  const [shown, setShown] = useState(null);
  const [predict, isBusy] = useAction(async (file) => {
    setShown(null);
    setShown({ file, answer: await post(path, formOf({ file })) });
  });
  return html`
    <details id="predict">
      <summary>Predict new rows</summary>
      <p class="soft">They need these columns: ${listed(result.features.selected, MOST_NAMED)}.</p>
      <label>File of new rows <${FileInput} onFile=${predict} disabled=${isBusy} /></label>
      ${isBusy && html`<p>Predicting…</p>`}
      ${shown && html`<${Predictions} path=${path} ...${shown} />`}
    </details>
  `;
}
