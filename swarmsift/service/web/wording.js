// Numbers, and the API's field names, as the page says them.

// The page's label for each field of a request.
export const LABELS = {
  classifier: "Model",
  dataset_ids: "Tables",
  decimal: "Decimal mark",
  delimiter: "Delimiter",
  encoding: "Encoding",
  exclude: "Use",
  group_by: "Keep groups together",
  header: "First row",
  kinds: "Read as",
  labels: "Labels file",
  max_evaluations: "Candidates in a run",
  max_features: "Keep at most",
  metric: "Metric",
  optimizer: "Method",
  optimizers: "Methods",
  order_by: "Time order",
  runs: "Runs",
  seed: "Seed",
  sheet: "Sheet",
  target: "Predict",
  task: "Task",
  transpose: "Features are",
};

const QUOTED = String.raw`(?<!\w)'[^']*'|"[^"]*"`; // the user's own names and cells
const FIELD = String.raw`(?:spec\.)?\b(\w+)\b`;
// Many fields are ordinary words too. These stand for a field only after "set" or before a colon.
const MENTION = new RegExp(`${QUOTED}|(?<=[Ss]et )${FIELD}(=true)?|(?<=^|; |: )${FIELD}(?=:)|\\b(\\w+_\\w+)\\b`, "g");

export function inPageTerms(detail) {
  return detail.replace(MENTION, (whole, afterSet, _, beforeColon, withUnderscore) => {
    const field = afterSet ?? beforeColon ?? withUnderscore;
    return Object.hasOwn(LABELS, field) ? `“${LABELS[field]}”` : whole;
  });
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const figure = (value) => value.toLocaleString([], { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
export const moment = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const duration = (seconds) => (seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`);

export function listed(names, most) {
  const more = names.length > most ? `, and ${(names.length - most).toLocaleString()} more` : "";
  return names.slice(0, most).join(", ") + more;
}

// 2 goes before 10, and -2 before -1.
export function inNaturalOrder(a, b) {
  return Number(a) - Number(b) || a.localeCompare(b, [], { numeric: true });
}
