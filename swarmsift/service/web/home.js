// The first view: choose a table, start work on it, and find earlier work.

import { FileInput } from "./controls.js";
import { Comparisons, Jobs, Tables } from "./lists.js";
import { ReadingOptions, useReading } from "./reading.js";
import { Setup } from "./setup.js";
import { html, useEffect, useState } from "./vendor/htm-preact.js";

const FORMATS = "CSV, Excel, JSON, Parquet, Stata, SPSS, SAS, ARFF, KEEL, Orange, GEO, featureCounts, LIBSVM or MATLAB";

function useDropsAnywhere(onFile) {
  useEffect(() => {
    window.ondragover = (event) => event.preventDefault();
    window.ondrop = (event) => {
      const [file] = event.dataTransfer.files;
      if (!file || event.target.type === "file") return;
      event.preventDefault();
      location.hash = "";
      onFile(file);
    };
  });
}

function DropZone({ reading }) {
  const name = reading.file?.name ?? reading.dataset?.name;
  const title = reading.isBusy ? `Reading ${name}…` : (name ?? "Drop a table here, or choose a file");
  return html`
    <label id="drop" class=${reading.dataset && "filled"}>
      <${FileInput} id="file" onFile=${reading.chooseFile} />
      <b id="drop-title">${title}</b>
      <span class="soft">${FORMATS}</span>
    </label>
    ${reading.hasFailed && html`<p><button type="button" onClick=${reading.retry}>Try again</button></p>`}
  `;
}

export function Home({ isShown, waitingFile }) {
  const [changes, setChanges] = useState(0); // to the stored tables
  const noteChange = () => setChanges((count) => count + 1);
  const reading = useReading(waitingFile, noteChange);
  useDropsAnywhere(reading.chooseFile);

  function reuse(dataset) {
    reading.chooseStored(dataset);
    document.getElementById("file").focus();
  }

  function forget(id) {
    reading.forget(id);
    noteChange();
  }

  return html`
    <main id="setup" hidden=${!isShown}>
      <${DropZone} reading=${reading} />
      <div key=${reading.turn}>
        ${(reading.file || !reading.dataset) && html`<${ReadingOptions} reading=${reading} />`}
        ${reading.dataset && html`<${Setup} reading=${reading} />`}
      </div>
      <div id="earlier" tabindex="-1">
        ${isShown && html`
          <${Jobs} />
          <${Comparisons} />
          <${Tables} changes=${changes} onUse=${reuse} onDeleted=${forget} />
        `}
      </div>
    </main>
  `;
}
