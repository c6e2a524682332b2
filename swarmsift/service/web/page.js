// What every view needs: elements, the API, and a place for errors. Users' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const cell = (content, className = "") => element("td", { className }, content);

export async function call(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(`v1/${path}`, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  if (response.status === 401) {
    byId("key-form").hidden = false;
    problem.detail = key ? "That API key is not valid." : "This service needs an API key.";
  }
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const json = async (path, options) => (await call(path, options)).json();

export function showProblem(error) {
  byId("problem").textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}

export const guarded = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  showProblem(null);
  try {
    await action(event);
  } catch (error) {
    showProblem(error);
  }
};
