// One document as a card: its text as each explainer sees it, and the evidence behind each score.
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");

function scores(result) {
  if (result.status !== "ok") return html("span", { class: "quiet" }, result.status === "error" ? "failed" : "skipped");
  const mark = () => html("span", { class: "short", role: "img", "aria-label": "below what a pass needs" }, "▼");
  return [
    Object.entries(result.shown).map(([axis, figure]) =>
      html("span", { class: "score" }, `${axis.replace("_", " ")} `, html("b", {}, figure, result.below.includes(axis) && mark()))),
    result.settled.map((test) => html("small", {}, `${test} was already decided`)),
    result.unsigned && html("small", {}, result.unsigned),
  ];
}

function curvePanel({ curves }) {
  const lines = Object.entries(curves.removal).map(([heading, figure], place) =>
    html("p", {}, html("i", { class: `stroke ${place ? "lif" : "mif"}` }), `${heading}, ${figure}.`));
  return html("div", {}, html("h5", {}, `Removing ${data.unit}s`), lines, curveChart(curves));
}

function quotePanel({ quoted }) {
  const lines = quoted.map(([heading, parts]) => html("p", {}, `${heading}: `, html("bdi", {}, parts.join(", ") || "none")));
  return html("div", {}, html("h5", {}, "The quotes"), lines);
}

function attackPanel({ reason, tried, swaps, backed, noise, shown, ranks }) {
  const edited = swaps.length > 0;
  const listed = backed.map(([from, to], place) => [place ? ", " : "", html("del", {}, from), to && html("ins", {}, to)]);
  const lines = [
    reason ? sentence(reason) : `The attack tried ${counted(tried, "edit")}, and kept ${edited ? swaps.length : "none"}.`,
    edited && shown.stability && `With the kept edits, stability is ${shown.stability}.`,
    noise && `Explained twice with no edit, it scores ${noise}, where 1 means no change.`,
    backed.length > 0 && ["Set aside, since the model itself then relies on other words: ", listed],
  ];
  const chart = ranks && (edited || ranks.differ) && [
    rankChart(ranks, edited ? "after the edits" : "asked again"),
    html("p", { class: "quiet" }, "Both lists come from explaining again, so the first can differ from what is underlined above. A word that changes its sign also loses its place."),
  ];
  return html("div", { class: "attack" }, html("h5", {}, "Editing the text"), lines.map((line) => line && html("p", {}, line)), chart);
}

function resultBlock(letters, listed, open) {
  const result = { ...listed, ...JSON.parse(listed.drawn) };
  const text = data.redacted ? html("p", { class: "quiet" }, "The text is withheld.") : highlighted(letters, result);
  const invented = result.invented ? [`Invented, and not in the text: ${result.invented.join(", ")}`] : [];
  const warnings = result.status === "ok" ? [...invented, ...result.flags] : [sentence(result.reason ?? result.status)];
  const body = html("div", { class: "what" }, text, warnings.map((warning) => html("p", { class: "notice" }, warning)));
  if (result.status === "ok") {
    const details = html("details", {}, html("summary", {}, "Behind the scores"));
    const draw = () => details.append(html("div", { class: "panels" },
      result.curves && curvePanel(result), result.quoted.length > 0 && quotePanel(result),
      !result.settled.includes("stability") && attackPanel(result)));
    if (open) draw();
    else details.addEventListener("toggle", draw, { once: true });
    details.open = open;
    body.append(details);
  }
  return html("div", { class: "result" }, html("div", { class: "who" }, html("h4", {}, html("bdi", {}, result.explainer)), scores(result)), body);
}

function card({ entry, results }, link, open) {
  const named = (lead, name) => name != null && html("span", {}, lead, html("b", {}, html("bdi", {}, name)));
  const facts = [
    named("predicted ", entry.prediction),
    entry.target !== entry.prediction && named("explained ", entry.target),
    named(data.regression ? "output " : data.redacted ? "probability about " : "probability ", entry.probability),
    named(entry.correctness === "misclassified" ? "misclassified, labelled " : "labelled ", entry.label),
    named("group ", entry.group),
    Object.entries(entry.context).map(([column, value]) => named(`${column} `, value || "(empty)")),
    entry.truncated && html("span", {}, "cut to fit the model"),
  ];
  return html(
    "article", { class: "card document", tabindex: -1, "data-row": entry.row },
    html("header", {}, html("h3", {}, html("a", { href: link, title: "This document’s own address" }, `Row ${entry.row}`)), facts),
    results.map((result) => resultBlock([...entry.text], result, open)),
  );
}
