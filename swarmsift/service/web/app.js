// The frame of the page: the API key, the place for errors, and the view that the address names.

import { apiKey, cleanKey, setApiKey } from "./api.js";
import { ComparisonView } from "./comparison.js";
import { Home } from "./home.js";
import { Problems, useAction } from "./hooks.js";
import { JobView } from "./job.js";
import { html, render, useEffect, useRef, useState } from "./vendor/htm-preact.js";

function useAddress() {
  const [address, setAddress] = useState(location.hash.slice(1));
  useEffect(() => {
    window.onhashchange = () => setAddress(location.hash.slice(1));
  }, []);
  return address;
}

function KeyForm({ onKey }) {
  const [submit] = useAction((event) => onKey(cleanKey(event.target.elements.key.value)));
  return html`
    <form id="key-form" onSubmit=${submit}>
      <label>API key <input id="key" type="password" autocomplete="off" required /></label>
      <button>Use this key</button>
    </form>
  `;
}

function Views({ address, waitingFile }) {
  const isJob = /^job_\w+$/.test(address);
  const isComparison = /^cmp_\w+$/.test(address);
  // The home view stays alive behind the others, so that its choices are still there afterwards.
  return html`
    <${Home} isShown=${!isJob && !isComparison} waitingFile=${waitingFile} />
    ${isJob && html`<${JobView} key=${address} id=${address} />`}
    ${isComparison && html`<${ComparisonView} key=${address} id=${address} />`}
  `;
}

function App() {
  const address = useAddress();
  const [problem, setProblem] = useState(null);
  const [asksForKey, setAsksForKey] = useState(false);
  const [signIns, setSignIns] = useState(0); // a new one rebuilds every view, and so forgets the last owner's data
  const waitingFile = useRef(null); // one that was refused for want of a key

  useEffect(() => setProblem(null), [address]);

  function report(error) {
    setProblem(error);
    if (error?.status === 401) setAsksForKey(true);
  }

  function changeKey(key) {
    setApiKey(key);
    setProblem(null);
    setAsksForKey(false);
    setSignIns(signIns + 1);
  }

  function signOut() {
    waitingFile.current = null;
    location.hash = "";
    changeKey("");
  }

  return html`
    <${Problems.Provider} value=${report}>
      <header>
        <a class="brand" href="#">swarmsift</a>
        <span class="soft">Which columns should you keep?</span>
        <nav>
          <button class="link" id="show-key" onClick=${() => setAsksForKey(!asksForKey)}>API key</button>
          ${apiKey() && html`<button class="link" onClick=${signOut}>Sign out</button>`}
          <a href="docs">API</a>
        </nav>
      </header>
      <p id="problem" class="notice error" role="alert" hidden=${!problem}>${problem?.message}</p>
      ${asksForKey && html`<${KeyForm} onKey=${changeKey} />`}
      <div><${Views} key=${signIns} address=${address} waitingFile=${waitingFile} /></div>
    <//>
  `;
}

render(html`<${App} />`, document.body);
