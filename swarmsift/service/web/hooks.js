// How a view acts, loads and polls. Each sends its failures to the one place for errors.

import { Problem } from "./api.js";
import { createContext, useContext, useEffect, useRef, useState } from "./vendor/htm-preact.js";

export const Problems = createContext(() => {});
const RETRY_MS = 2000;

// Returns a handler for an event, and whether it is at work. A second click meanwhile does nothing.
export function useAction(action) {
  const report = useContext(Problems);
  const [isBusy, setIsBusy] = useState(false);
  const isRunning = useRef(false); // state would change too late for a double click

  async function handle(event, ...more) {
    if (event?.type === "submit") event.preventDefault();
    if (isRunning.current || event?.detail > 1) return;
    isRunning.current = true;
    setIsBusy(true);
    report(null);
    try {
      await action(event, ...more);
    } catch (error) {
      report(error);
    } finally {
      isRunning.current = false;
      setIsBusy(false);
    }
  }
  return [handle, isBusy];
}

// The latest value of `load`, which runs again when the inputs change. It outlasts a lost connection.
// `nextInMs` says from a value when to load it again, or never if it gives null.
export function useLoaded(load, inputs, nextInMs = () => null) {
  const report = useContext(Problems);
  const [value, setValue] = useState(null);

  useEffect(() => {
    let isCurrent = true;
    let timer;

    async function attempt(previous, hasFailed) {
      try {
        const loaded = await load(previous);
        if (!isCurrent) return;
        if (hasFailed) report(null);
        setValue(loaded);
        const delay = nextInMs(loaded);
        if (delay !== null) timer = setTimeout(attempt, delay, loaded, false);
      } catch (error) {
        if (!isCurrent) return;
        if (!error.mayPass) return report(error);
        if (!hasFailed) report(new Problem("The service cannot be reached. Your jobs are safe; trying again."));
        timer = setTimeout(attempt, RETRY_MS, previous, true);
      }
    }

    attempt(null, false);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, inputs);
  return value;
}
