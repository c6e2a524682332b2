// The table in hand. A file is uploaded again whenever it is to be read another way.

import { formOf, post, remove } from "./api.js";
import { Choice, Entry } from "./controls.js";
import { Problems } from "./hooks.js";
import { html, useContext, useEffect, useRef, useState } from "./vendor/htm-preact.js";
import { LABELS } from "./wording.js";

const NOTHING = { file: null, values: {}, kinds: new Map(), dataset: null, isBusy: false, hasFailed: false };

const discard = (id) => remove(`datasets/${id}`).catch(() => {}); // if that fails, it stays in the list of tables

function send({ file, values, kinds }) {
  return post("datasets", formOf({ ...values, file, kinds: JSON.stringify(Object.fromEntries(kinds)) }));
}

// Read another way, a file may lack the columns that were named. They count again once it has them.
async function upload(state) {
  try {
    return await send(state);
  } catch (error) {
    if (error.code !== "unknown_column" || !(state.values.target || state.kinds.size)) throw error;
  }
  const plain = await send({ ...state, values: { ...state.values, target: "" }, kinds: new Map() });
  const names = new Set(plain.columns.map(({ name }) => name));
  const target = names.has(state.values.target) ? state.values.target : "";
  const kinds = new Map([...state.kinds].filter(([name]) => names.has(name)));
  if (!target && !kinds.size) return plain;
  discard(plain.id);
  return send({ ...state, values: { ...state.values, target }, kinds });
}

export function useReading(waitingFile, onStored) {
  const report = useContext(Problems);
  const [shown, show] = useState({ ...NOTHING, turn: 0 }); // `turn` counts the tables that were chosen
  const latest = useRef(shown); // for what happens after a wait
  const unused = useRef(null); // the id of an upload that no job has run on, which a new reading replaces
  const uploads = useRef(0);

  function update(changes) {
    latest.current = { ...latest.current, ...changes };
    show(latest.current);
  }

  async function read(changes) {
    update(changes);
    if (!latest.current.file) return;
    const number = ++uploads.current;
    update({ isBusy: true, hasFailed: false });
    report(null);
    try {
      const dataset = await upload(latest.current);
      if (number !== uploads.current) return discard(dataset.id).then(onStored);
      const replaced = unused.current;
      unused.current = dataset.id;
      update({ dataset, isBusy: false });
      if (replaced) await discard(replaced);
      onStored();
    } catch (error) {
      if (number !== uploads.current) return;
      if (error.status === 401 && !latest.current.dataset) waitingFile.current = latest.current.file;
      update({ isBusy: false, hasFailed: true });
      report(error);
    }
  }

  function startOver(changes) {
    uploads.current += 1;
    unused.current = null;
    waitingFile.current = null;
    return read({ ...NOTHING, turn: latest.current.turn + 1, ...changes });
  }

  function chooseFile(file) {
    const isFirst = !latest.current.file && !latest.current.dataset; // then the options were set for this one
    return isFirst ? read({ file }) : startOver({ file });
  }

  useEffect(() => {
    if (waitingFile.current) startOver({ file: waitingFile.current });
    return () => (uploads.current += 1);
  }, []);

  return {
    ...shown,
    chooseFile,
    chooseStored: (dataset) => startOver({ dataset }),
    set: (name, value) => read({ values: { ...latest.current.values, [name]: value } }),
    setKind: (column, kind) => read({ kinds: new Map(latest.current.kinds).set(column, kind) }),
    retry: () => read({}),
    keep: () => (unused.current = null),
    forget: (id) => id === latest.current.dataset?.id && startOver({}),
  };
}

export function ReadingOptions({ reading }) {
  const typed = { form: reading, commits: "onChange" };
  return html`
    <details id="reading">
      <summary>How to read it</summary>
      <div class="fields">
        <${Choice} form=${reading} name="header" options=${[["", "detect"], ["true", "names"], ["false", "data"]]} />
        <${Choice} form=${reading} name="transpose" options=${[["", "columns"], ["true", "rows"]]} />
        <${Choice} form=${reading} name="decimal" options=${[["", "detect"], [".", "point"], [",", "comma"]]} />
        <${Entry} ...${typed} name="delimiter" placeholder="detect" />
        <${Entry} ...${typed} name="encoding" placeholder="detect" />
        <${Entry} ...${typed} name="sheet" placeholder="the largest" />
        <label>
          ${LABELS.labels}
          <input id="labels" type="file" onChange=${(event) => reading.set("labels", event.target.files[0])} />
        </label>
      </div>
    </details>
  `;
}
