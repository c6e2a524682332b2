// Shows the view that the address names.

import { currentJob, followJob, listJobs } from "./jobs.js";
import { byId, guarded } from "./page.js";
import { listOptimizers } from "./setup.js";

function route() {
  const id = currentJob();
  byId("setup").hidden = Boolean(id);
  byId("job").hidden = !id;
  return id ? followJob(id) : Promise.all([listJobs(), listOptimizers()]);
}

byId("show-key").onclick = () => (byId("key-form").hidden = !byId("key-form").hidden);
byId("key-form").onsubmit = guarded(() => {
  sessionStorage.setItem("key", byId("key").value.trim());
  byId("key-form").hidden = true;
  return route();
});
window.onhashchange = guarded(route);
guarded(route)();
