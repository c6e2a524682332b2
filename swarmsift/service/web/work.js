// What the views of a job and of a comparison share: following it to its end, and showing its report.

import { get, getPage, post } from "./api.js";
import { Button } from "./controls.js";
import { useLoaded } from "./hooks.js";
import { html, useLayoutEffect, useRef } from "./vendor/htm-preact.js";

const WAIT_S = 0.5; // each answer comes after this long, or as soon as the work ends

export const isFinal = ({ status }) => !["queued", "running"].includes(status);

// Gives { work, report }, of which the second comes with the end.
export function useFollowed(path) {
  async function load(previous) {
    const work = await get(`${path}?wait=${previous ? WAIT_S : 0}`);
    return { work, report: isFinal(work) ? await getPage(`${path}/report`) : null };
  }
  return useLoaded(load, [], ({ work }) => (isFinal(work) ? null : 0)) ?? {};
}

export function Actions({ path, work, children }) {
  return html`
    <div class="actions">
      <a href="#">← All jobs</a>
      ${work && !isFinal(work) && html`<${Button} id="cancel" action=${() => post(`${path}/cancel`)}>Cancel<//>`}
      ${children}
    </div>
  `;
}

export function Standing({ work, running, fraction, children }) {
  return html`
    <section id="standing">
      <h1 id="status" aria-live="polite">${work.status === "queued" ? "Waiting for a worker…" : running}</h1>
      <progress max="1" value=${fraction} aria-label="Progress"></progress>
      ${children}
    </section>
  `;
}

// The service has escaped the users' text, and the page's policy runs no script but its own.
export function Report({ report, onShown = () => {} }) {
  const frame = useRef();
  useLayoutEffect(() => {
    const { body } = new DOMParser().parseFromString(report, "text/html");
    frame.current.replaceChildren(...body.childNodes);
    onShown(frame.current);
  }, [report]);
  return html`<article id="report" ref=${frame}></article>`;
}
