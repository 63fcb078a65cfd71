// One document as a card: its text as each explainer sees it, and the evidence behind each score.
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function scores(result) {
  if (result.status !== "ok") return html("span", { class: "quiet" }, result.status === "error" ? "failed" : "skipped");
  return Object.entries(result.shown).map(([axis, figure]) => {
    const mark = html("span", { class: "short", role: "img", "aria-label": "below the threshold" }, "▼");
    return [
      html("span", { class: "score" }, `${axis.replace("_", " ")} `, html("b", {}, figure, result.below.includes(axis) && mark)),
      result[axis] < 0 && html("small", {}, "worse than random"),
    ];
  });
}

function curvePanel(entry, letters, result) {
  const { srg, flip, ceiling: best } = result.curves;
  const flips = flip != null && ` The prediction flips after ${counted(flip, data.unit)}.`;
  const ceiling = best != null && `; the best ${entry.exact ? "possible" : "found"} is ${number(best)}`;
  const figure = [`SRG ${number(srg)}`, srg < 0 && ", worse than random", ceiling, ".", flips];
  const caption = html("figcaption", {}, html("b", {}, `Removing ${data.unit}s. `), figure);
  return html("figure", {}, caption, curveChart(letters, result, data));
}

function whatHappened({ attack, reason, tried, noise, own, ranks }) {
  if (attack?.swaps.length) return `${counted(attack.swaps.length, "edit")} kept, of ${attack.budget} allowed and ${tried} tried.`;
  const lead = !attack ? sentence(reason ?? "not tested").replace(/\.?$/, ".")
    : tried ? `No edit was kept, of ${tried} tried.` : "No edit was made.";
  if (noise == null) return lead;
  if (noise === 1) return `${lead} Asked again, the explainer gives the same ranking.`;
  const missing = ranks?.fresh ? "" : " This run is from a release that did not record those rankings.";
  return `${lead} Asked again about the very same text, the explainer agrees with itself at ${own}: this is its own noise.${missing}`;
}

function attackPanel(result) {
  const { attack, ranks } = result;
  const edited = attack?.swaps.length > 0;
  const drawn = ranks && (edited || ranks.differ);
  const which = drawn && (ranks.fresh ? " Of the fresh explanations compared, these two agree least" : " These two, under the search’s own seed, agree");
  const evidence = !edited ? [] : [
    ["own noise", result.own],
    ["edits alone", attack.paired],
    ["the model", number(attack.occlusion_rbo)],
    attack.model_share != null && ["the model’s share", percent(attack.model_share)],
    [data.regression ? "output moved" : "probability moved", number(Math.abs(attack.probability_change), 3)],
    attack.sim != null && ["SIM", number(attack.sim)],
    attack.ppl != null && ["PPL", `${number(attack.original_ppl, 0)} → ${number(attack.ppl, 0)}`],
  ].filter(Boolean);
  if (attack?.backed) evidence.push(["set aside as the model’s own", counted(attack.backed, "edit")]);
  return html(
    "figure", {},
    html("figcaption", {}, html("b", {}, "Editing the text. "), whatHappened(result), drawn && `${which} (${ranks.rbo}).`),
    drawn && rankChart(ranks, edited ? "after the edits" : "explained again"),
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

// The first `opened` results show their evidence at once.
function card({ entry, results }, link, opened) {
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
  return html(
    "article", { class: "card document", tabindex: -1, "data-row": entry.row },
    html("header", {}, html("h3", {}, html("a", { href: link, title: "This document’s own address" }, `Row ${entry.row}`)), facts),
    results.map((result, index) => resultBlock(entry, letters, result, index < opened)),
  );
}
