// A page has up to this many documents, and fewer when their highlighted texts pass this many characters.
const PAGE = 10;
const PAGE_CHARACTERS = 12000;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const AXES = Object.keys(data.thresholds);
const below = (result, axis) => result[axis] != null && result[axis] < data.thresholds[axis];

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const SHOW = {
  all: () => true,
  swapped: (result) => result.attack?.swaps.length > 0,
  below: (result) => AXES.some((axis) => below(result, axis)),
  untested: (result) => result.status === "ok" && !result.attack?.tried,
  flagged: (result) => result.flags.length > 0,
  lost: (result) => result.status !== "ok",
};

function margin(result) {
  const margins = AXES.filter((axis) => result[axis] != null).map((axis) => result[axis] - data.thresholds[axis]);
  return margins.length ? Math.min(...margins) : null;
}

const ORDER = {
  worst: margin,
  best: (result) => margin(result) && -margin(result),
  ...Object.fromEntries(AXES.map((axis) => [axis, (result) => result[axis]])),
  row: () => 0,
};

// The random control is bad everywhere, and would decide the order by chance.
function withoutControl(results) {
  const others = results.filter((result) => result.explainer !== "random");
  return others.length ? others : results;
}

function scores(result) {
  if (result.status !== "ok") return html("span", { class: "quiet" }, result.status === "error" ? "failed" : "skipped");
  return AXES.map((axis) => {
    const figure = data.percentages.includes(axis) ? percent(result[axis]) : number(result[axis]);
    const mark = below(result, axis) && html("span", { class: "short", role: "img", "aria-label": "below the threshold" }, "▼");
    return html("span", { class: "score" }, `${axis} `, html("b", {}, figure, mark));
  });
}

function curvePanel(entry, letters, result) {
  const { srg, flip } = result.curves;
  const flips = flip != null && ` The prediction flips after ${counted(flip, "word")}.`;
  const ceiling = entry.ceiling != null && `; the best ${entry.exact ? "possible" : "found"} is ${number(entry.ceiling)}`;
  const caption = html("figcaption", {}, html("b", {}, "Removing words. "), `SRG ${number(srg)}`, ceiling, ".", flips);
  return html("figure", {}, caption, curveChart(letters, result, data.regression));
}

function attackPanel({ attack, reason, noise }) {
  const alone = noise != null && `. With no edit, it agrees with itself at ${number(noise)}.`;
  if (!attack) return html("p", { class: "quiet" }, html("b", {}, "Swapping words. "), sentence(reason ?? "not tested"), alone);
  const tried = `${counted(attack.tried, "candidate")} tried`;
  const outcome = attack.swaps.length
    ? `${counted(attack.swaps.length, "swap")} of ${attack.budget} allowed, ${tried}. Ranks under the search’s own seed.`
    : attack.tried ? `No attack found within this budget (${tried}).` : "No word was swapped.";
  const evidence = [
    ["own noise", number(attack.floor_rbo)],
    ["swaps alone", number(attack.paired_rbo)],
    ["the model", number(attack.occlusion_rbo)],
    attack.model_share != null && ["the model’s share", percent(attack.model_share)],
    attack.backed > 0 && ["rejected as the model’s own", attack.backed],
    [data.regression ? "output moved" : "probability moved", number(Math.abs(attack.probability_change), 3)],
    attack.sim != null && ["SIM", number(attack.sim)],
    attack.ppl != null && ["PPL", `${number(attack.original_ppl, 0)} → ${number(attack.ppl, 0)}`],
  ].filter(Boolean);
  return html(
    "figure", {},
    html("figcaption", {}, html("b", {}, "Swapping words. "), outcome),
    (attack.swaps.length > 0 || attack.rbo < 1) && rankChart(attack),
    html("p", { class: "readout" }, evidence.map(([name, value]) => html("span", {}, `${name} `, html("b", {}, value)))),
  );
}

function resultBlock(entry, letters, listed, open) {
  const result = { ...listed, ...JSON.parse(listed.drawn) };
  const block = html(
    "div", { class: "result" },
    html("div", { class: "who" }, html("h4", {}, html("bdi", {}, result.explainer)), scores(result)),
  );
  const body = html("div", { class: "what" }, highlighted(letters, result.units, result.attack?.swaps ?? []));
  const warnings = result.status === "ok" ? result.flags : [sentence(result.reason ?? result.status)];
  fill(body, {}, warnings.map((warning) => html("p", { class: "notice" }, warning)));
  if (result.status === "ok") {
    const details = html("details", {}, html("summary", {}, "Curves and rank changes"));
    const draw = () => details.append(html("div", { class: "panels" },
      result.curves && result.units.length > 0 && curvePanel(entry, letters, result), attackPanel(result)));
    if (open) draw();
    else details.addEventListener("toggle", draw, { once: true });
    details.open = open;
    body.append(details);
  }
  return fill(block, {}, [body]);
}

function card({ entry, results }, open) {
  const letters = [...entry.text];
  const named = (lead, name) => name != null && html("span", {}, lead, html("b", {}, html("bdi", {}, name)));
  const facts = [
    named("predicted ", entry.prediction),
    entry.target !== entry.prediction && named("explained ", entry.target),
    entry.probability != null && named(data.regression ? "output " : "probability ", number(entry.probability)),
    named(entry.correctness === "misclassified" ? "misclassified, labelled " : "labelled ", entry.label),
    named("group ", entry.group),
    entry.truncated && html("span", {}, "cut to fit the model"),
  ];
  const worst = withoutControl(results).reduce((a, b) => ((margin(b) ?? 2) < (margin(a) ?? 2) ? b : a));
  return html(
    "article", { class: "card document", tabindex: -1, "data-row": entry.row },
    html("header", {}, html("h3", {}, `Row ${entry.row}`), facts),
    results.map((result) => resultBlock(entry, letters, result, open && result === worst)),
  );
}

function matching() {
  // Options hold JSON, so that an empty name differs from "All" and white space survives.
  const allows = (id, value) => !byId(id)?.value || JSON.parse(byId(id).value) === value;
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [show, order] = [SHOW[byId("show").value], ORDER[byId("order").value]];
  const found = [];
  for (const entry of data.documents) {
    if (!["prediction", "correctness", "group"].every((id) => allows(id, entry[id]))) continue;
    const results = entry.results.filter((result) => allows("explainer", result.explainer) && show(result));
    const substitutes = results.flatMap((result) => result.attack?.swaps.map((swap) => swap[3]) ?? []);
    const words = [entry.text, ...substitutes].join(" ").toLowerCase();
    if (!results.length || !terms.every((term) => term === `#${entry.row}` || words.includes(term))) continue;
    const keys = withoutControl(results).map(order).filter((key) => key != null);
    found.push({ entry, results, key: keys.length ? keys.reduce((a, b) => a + b) / keys.length : Number.MAX_VALUE });
  }
  return found.sort((a, b) => a.key - b.key);
}

let found = [];

function showMore() {
  const list = byId("list");
  const shown = list.childElementCount;
  const cards = [];
  let characters = 0;
  for (const match of found.slice(shown, shown + PAGE)) {
    cards.push(card(match, shown + cards.length === 0));
    characters += match.entry.text.length * match.results.length;
    if (characters > PAGE_CHARACTERS) break;
  }
  list.append(...cards);
  const filtered = found.length < data.documents.length ? ` that match, out of ${data.documents.length.toLocaleString("en")}` : "";
  byId("count").textContent = found.length
    ? `Showing ${list.childElementCount} of ${counted(found.length, "document")}${filtered}.`
    : "No document matches.";
  byId("more").hidden = list.childElementCount >= found.length;
  return cards;
}

function refresh() {
  found = matching();
  byId("list").replaceChildren();
  showMore();
}

byId("filters").addEventListener("input", refresh);
byId("more").addEventListener("click", () => showMore()[0].focus());
addEventListener("beforeprint", () => (document.querySelector("details.settings").open = true));
refresh();
