// Elements are built node by node and users' text only ever becomes a text node, so none of it is read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const counted = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

function clipped(word, longest) {
  const letters = [...word];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : word;
}

// Spans count code points, as Python does; `letters` is the text split likewise.
const wordOf = (letters, [start, end]) => letters.slice(start, end).join("");

function highlighted(letters, { units, swaps, unsigned }) {
  // A swap may span several units, part of one, or none. Its substitute, if it has one, follows what it replaces.
  const inOrder = [...units].sort((a, b) => a[0] - b[0]);
  const cuts = new Set([0, letters.length, ...[...units, ...swaps].flatMap(([start, end]) => [start, end])]);
  const places = [...cuts].sort((a, b) => a - b);
  let next = 0;
  const nodes = places.map((from, index) => {
    const added = swaps.map(([, end, , word]) => end === from && word && html("ins", {}, word));
    const piece = wordOf(letters, [from, places[index + 1] ?? from]);
    while (inOrder[next]?.[1] <= from) next += 1;
    const [start, , level, weight, isTop] = inOrder[next] ?? [Infinity];
    const swapped = swaps.some((swap) => swap[0] <= from && from < swap[1]);
    if (!piece || start > from) return [added, piece && swapped ? html("del", {}, piece) : piece];
    const look = { class: `w${level}${isTop ? " top" : ""}`, title: weight ? `weight ${weight}` : "" };
    return [added, html(swapped ? "del" : "span", look, piece)];
  });
  return html("p", { class: unsigned ? "text unsigned" : "text", dir: "auto" }, nodes);
}

function curveChart({ mif, lif }) {
  const [least, most] = [Math.min(0, ...mif, ...lif), Math.max(0, ...mif, ...lif)];
  const [low, high] = data.regression || least < 0 ? [least === most ? -1 : least, most] : [0, 1];
  const y = (value) => 110 - (100 * (value - low)) / (high - low);
  const points = (curve) => curve.map((value, step) => `${40 + (290 * step) / Math.max(curve.length - 1, 1)},${y(value)}`).join(" ");
  const grid = [low, high].map((tick) => [
    svg("path", { class: "grid", d: `M40 ${y(tick)}H330` }),
    svg("text", { x: 36, y: y(tick) + 4, "text-anchor": "end" }, Math.abs(tick).toFixed(1)),
  ]);
  return svg(
    "svg", { class: "chart", viewBox: "0 0 340 132", role: "img", "aria-label": "The two curves" },
    grid,
    svg("polyline", { class: "lif", points: points(lif) }),
    svg("polyline", { class: "mif", points: points(mif) }),
    svg("text", { x: 185, y: 128, "text-anchor": "middle" }, `${data.unit}s removed, from none to all`),
  );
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
    html("b", {}, "before"), html("b", {}, heading),
    list(before, "to", "gone"),
    svg(
      "svg", { viewBox: `0 0 2 ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
      before.map(([, to], index) => link(index + 1, to)),
      after.map(([, from], index) => outside(from) && link(from, index + 1)),
    ),
    list(after, "from", "new"),
  );
}
