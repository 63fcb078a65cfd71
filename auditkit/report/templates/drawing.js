// Elements are built node by node and users' text only ever becomes a text node, so none of it is read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Halves go up, as in the figures that Python words. `toFixed` would make 0.575 into 0.57.
function number(value, digits = 2, style = "decimal") {
  const form = { style, minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value == null ? "–" : value.toLocaleString("en", form).replace(/^-(?=[0.%]*$)/, "").replace("-", "−");
}
const percent = (value) => number(value, 0, "percent");
const counted = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

function clipped(word, longest) {
  const letters = [...word];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : word;
}

// Spans count code points, as Python does; `letters` is the text split likewise.
const wordOf = (letters, [start, end]) => letters.slice(start, end).join("");

function highlighted(letters, units, swaps) {
  // A swap may span several units, part of one, or none. Its substitute, if it has one, follows what it replaces.
  const inOrder = units.map((unit, rank) => [...unit, rank + 1]).sort((a, b) => a[0] - b[0]);
  const cuts = new Set([0, letters.length, ...[...units, ...swaps].flatMap(([start, end]) => [start, end])]);
  const places = [...cuts].sort((a, b) => a - b);
  let next = 0;
  const nodes = places.map((from, index) => {
    const added = swaps.map(([, end, , word, kind]) => end === from && word && html("ins", { title: kind }, word));
    const piece = wordOf(letters, [from, places[index + 1] ?? from]);
    while (inOrder[next]?.[1] <= from) next += 1;
    const [start, , level, weight, rank] = inOrder[next] ?? [Infinity];
    const swapped = swaps.some((swap) => swap[0] <= from && from < swap[1]);
    if (!piece || start > from) return [added, piece && swapped ? html("del", {}, piece) : piece];
    const look = { class: `w${level}${rank <= 3 ? " top" : ""}`, title: `rank ${rank}, weight ${weight}` };
    return [added, html(swapped ? "del" : "span", look, piece)];
  });
  return html("p", { class: "text", dir: "auto" }, nodes);
}

const NAMED_STEPS = 32;

// The outline of the area in which `upper` really is the higher curve.
function gap(lower, upper, x, y) {
  const places = lower.flatMap((low, step) => {
    const [lead, next] = [upper[step] - low, upper[step + 1] - lower[step + 1]];
    const share = lead / (lead - next);
    const level = low + share * (lower[step + 1] - low);
    return [[step, low, Math.max(low, upper[step])], ...(lead * next < 0 ? [[step + share, level, level]] : [])];
  });
  const edge = (side) => places.map((place) => `${x(place[0]).toFixed(1)},${y(place[side]).toFixed(1)}`);
  return [...edge(1), ...edge(2).reverse()].join(" ");
}

function curveChart(letters, result, { regression, unit }) {
  const { mif, lif, srg } = result.curves;
  const steps = mif.length - 1;
  const words = result.units.map((unit) => wordOf(letters, unit));
  const [least, most] = [Math.min(0, ...mif, ...lif), Math.max(0, ...mif, ...lif)];
  const [low, high] = regression || least < 0 ? [least === most ? -1 : least, most] : [0, 1];
  const x = (step) => 44 + (406 * step) / Math.max(steps, 1);
  const y = (value) => 150 - (140 * (value - low)) / (high - low);
  const points = (curve) => curve.map((value, step) => `${x(step).toFixed(1)},${y(value).toFixed(1)}`);
  const every = Math.ceil(steps / NAMED_STEPS);
  const names = words.map((word, index) => {
    const place = { class: "step", "text-anchor": "end", transform: `translate(${x(index + 1) + 3} 159) rotate(-60)` };
    return index % every === 0 && svg("text", place, clipped(word, 11));
  });
  const grid = [low, (low + high) / 2, high].map((tick) => [
    svg("path", { class: "grid", d: `M44 ${y(tick)}H450` }),
    svg("text", { x: 38, y: y(tick) + 4, "text-anchor": "end" }, number(tick)),
  ]);
  const cursor = svg("path", { class: "cursor" });
  const chart = svg(
    "svg",
    { class: "chart", viewBox: "0 0 460 226", role: "img", "aria-label": `Curves with an SRG of ${number(srg)}` },
    grid,
    svg("polygon", { class: "gap", points: gap(mif, lif, x, y) }),
    svg("polygon", { class: "loss", points: gap(lif, mif, x, y) }),
    svg("polyline", { class: "lif", points: points(lif).join(" ") }),
    svg("polyline", { class: "mif", points: points(mif).join(" ") }),
    cursor,
    names,
  );
  const slider = html("input", { type: "range", min: 1, max: steps, value: 1, "aria-label": `${unit}s removed` });
  const readout = html("p", { class: "readout" });
  const point = (step) => {
    const lose = (kind, word, curve) =>
      html("span", {}, html("i", { class: `stroke ${kind}` }), "“", html("bdi", {}, clipped(word, 80)), `” → ${number(curve[step])}`);
    slider.value = step;
    cursor.setAttribute("d", `M${x(step)} 10V150`);
    readout.replaceChildren(`Step ${step} of ${steps}: `, lose("mif", words[step - 1], mif), " ", lose("lif", words[steps - step], lif));
    slider.setAttribute("aria-valuetext", readout.textContent);
  };
  slider.addEventListener("input", () => point(slider.valueAsNumber));
  chart.addEventListener("pointermove", (event) => {
    const box = chart.getBoundingClientRect();
    const across = (((event.clientX - box.left) / box.width) * 460 - 44) / 406;
    point(Math.min(steps, Math.max(1, Math.round(across * steps))));
  });
  point(1);
  return [chart, slider, readout];
}

function rankChart({ before, after }, heading) {
  const rows = Math.max(before.length, after.length);
  const outside = (rank) => rank == null || rank > rows;
  const height = rows + [...before, ...after].some(([, other]) => outside(other));
  const y = (rank) => (outside(rank) ? rows + 1 : rank) - 0.5;
  const link = (from, to) => {
    const kind = from === to ? "same" : (to ?? Infinity) > (from ?? Infinity) ? "fell" : "rose";
    return svg("path", { class: `link ${kind}`, d: `M0 ${y(from)}C1 ${y(from)} 1 ${y(to)} 2 ${y(to)}` });
  };
  const list = (words, way, absent) =>
    html("ol", {}, Array.from({ length: height }, (_, index) => {
      if (!words[index]) return html("li", { class: "quiet", "aria-hidden": true }, index === rows && "lower");
      const [word, other] = words[index];
      const note = outside(other) && [" ", html("small", {}, other ? `${way} ${other}` : absent)];
      const quote = !/[\p{L}\p{N}]/u.test(word);
      return html("li", {}, `${index + 1}. `, quote && "“", html("bdi", {}, word.includes(" ") ? clipped(word, 70) : word), quote && "”", note);
    }));
  return html(
    "div", { class: "ranks" },
    html("b", {}, "original"), html("b", {}, heading),
    list(before, "to", "gone"),
    svg(
      "svg", { viewBox: `0 0 2 ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
      before.map(([, to], index) => link(index + 1, to)),
      after.map(([, from], index) => outside(from) && link(from, index + 1)),
    ),
    list(after, "from", "new"),
  );
}
