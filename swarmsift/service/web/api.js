// Calls to the service. Every failure becomes a Problem that a person can read.

import { inPageTerms } from "./wording.js";

export class Problem extends Error {
  constructor(message, { status = 0, code = "" } = {}) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get mayPass() {
    return this.code === "unreachable" || this.status >= 500;
  }
}

export const apiKey = () => sessionStorage.getItem("key") ?? "";
export const setApiKey = (key) => sessionStorage.setItem("key", key);

// Mail programs and word processors put quotes around what is pasted from them.
export function cleanKey(pasted) {
  const key = pasted.replace(/^[\s“”„‘’«»]+|[\s“”„‘’«»]+$/g, "");
  if (/^[ -~]+$/.test(key)) return key;
  throw new Problem("That is not an API key: one has only plain letters, digits and signs. Copy it again.");
}

function unreachable() {
  return new Problem("The service cannot be reached. Check your connection, and try again.", { code: "unreachable" });
}

async function problemIn(response) {
  const { status } = response;
  if (status === 401) {
    return new Problem(apiKey() ? "That API key is not valid." : "This service needs an API key.", { status });
  }
  if (response.headers.get("Content-Type") !== "application/problem+json") {
    const fromProxy = status === 413 ? "The file is too large for this server." : "The service is not answering.";
    return new Problem(`${fromProxy} (Error ${status})`, { status });
  }
  const { detail, code } = await response.json();
  return new Problem(inPageTerms(detail), { status, code });
}

// `read` takes the body, during which the connection can still break.
async function call(path, { accept = "application/json", ...options }, read) {
  const headers = { Accept: accept };
  if (apiKey()) headers.Authorization = `Bearer ${apiKey()}`;
  try {
    const response = await fetch(`v1/${path}`, { ...options, headers });
    if (!response.ok) throw await problemIn(response);
    return await read(response);
  } catch (error) {
    throw error instanceof Problem ? error : unreachable();
  }
}

export const get = (path) => call(path, {}, (response) => response.json());
export const getPage = (path) => call(path, { accept: "text/html" }, (response) => response.text());
export const remove = (path) => call(path, { method: "DELETE" }, () => {});

export function post(path, content = {}) {
  const body = content instanceof FormData ? content : JSON.stringify(content);
  return call(path, { method: "POST", body }, (response) => response.json());
}

export function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value) form.append(name, value);
  }
  return form;
}

// A plain link could not carry the API key.
export function download(path, options = {}) {
  return call(path, options, async (response) => {
    const [, encodedName] = /filename\*=UTF-8''(.*)/.exec(response.headers.get("Content-Disposition"));
    const link = document.createElement("a");
    link.download = decodeURIComponent(encodedName);
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}
