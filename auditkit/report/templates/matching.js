// Which documents a view holds, and in what order. A view is the filters in the address, as URLSearchParams.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const AXES = Object.keys(data.thresholds);

const SHOW = {
  all: () => true,
  swapped: (result) => result.substitutes.length > 0,
  below: (result) => result.below.length > 0,
  untested: (result) => result.stability != null && !result.tried,
  flagged: (result) => result.flags.length > 0,
  lost: (result) => result.status !== "ok",
};

const margins = (result) => AXES.filter((axis) => result[axis] != null).map((axis) => result[axis] - data.thresholds[axis]);

// A result's place is a tier, then a figure within it. Whatever lacks the figure is in a later tier.
const worst = (result) => (margins(result).length ? [0, Math.min(...margins(result))] : [1, 0]);
const least = (axis) => (result) => (result[axis] != null ? [0, result[axis]] : [1, 0]);
const ORDER = { worst, best: worst, row: () => [0, 0], ...Object.fromEntries(AXES.map((axis) => [axis, least(axis)])) };
const byPlace = (a, b) => a[0] - b[0] || a[1] - b[1];

function placed(entry, results, order) {
  if (order === "row") return { entry, results, place: [0, 0] };
  // The random control is bad everywhere, and would decide the order by chance.
  const control = (result) => result.explainer === "random";
  results.sort((a, b) => control(a) - control(b) || byPlace(ORDER[order](a), ORDER[order](b)));
  const place = ORDER[order](results[0]);
  // A document is not among the best for a test that it never had.
  return { entry, results, place: order === "best" ? [AXES.length - margins(results[0]).length, -place[1]] : place };
}

function matching(view) {
  const allows = (key, value) => !view.has(key) || view.get(key) === value;
  const search = (view.get("search") ?? "").toLowerCase().trim();
  const row = Number(/^(?:row\s*)?#?(\d+)$/.exec(search)?.[1]);
  const terms = row >= 0 ? [search] : search.split(/\s+/);
  const show = SHOW[view.get("show") ?? "all"];
  const found = [];
  for (const entry of data.documents) {
    if (!["prediction", "correctness", "group", "target"].every((key) => allows(key, entry[key]))) continue;
    const results = entry.results.filter((result) =>
      allows("explainer", result.explainer) && show(result) && (!view.has("leads") || result.leads.includes(view.get("leads"))));
    if (!results.length) continue;
    const words = search && [entry.text, ...results.flatMap((result) => result.substitutes)].join(" ").toLowerCase();
    if (entry.row === row || terms.every((term) => words.includes(term))) {
      found.push(placed(entry, results, view.get("order") ?? "worst"));
    }
  }
  return found.sort((a, b) => byPlace(a.place, b.place));
}
