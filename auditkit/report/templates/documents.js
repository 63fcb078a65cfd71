// The address is the page's only state: `#place?filters`, where the place is a section or `row-12`. The controls and
// the list are both drawn from it, so they cannot disagree, whichever way the reader came.

// A page has up to this many documents, and fewer when their highlighted texts pass this many characters.
const PAGE = 5;
const PAGE_CHARACTERS = 12000;
const CONTROLS = [...byId("filters").querySelectorAll("input, select")];

const address = (place, view) => `#${place}${`${view}` && `?${view}`}`;
// In full, since a notebook's frame would resolve a bare fragment against the notebook.
const record = (how, state, hash) => history[how](state, "", location.href.split("#")[0] + hash);

// The options of a choice among users' values hold JSON, so that an empty name differs from "All".
const holdsJson = (control) => control.options?.[0].value === "";
const defaultOf = (control) => control.options?.[0].value ?? "";

function setControls(view) {
  for (const control of CONTROLS) {
    const value = view.get(control.id);
    const meant = (option) => value === (holdsJson(control) && option.value ? JSON.parse(option.value) : option.value || null);
    if (control.options) control.selectedIndex = Math.max(0, [...control.options].findIndex(meant));
    else if (control.value !== (value ?? "")) control.value = value ?? "";
  }
}

function viewOfControls(earlier) {
  const chosen = CONTROLS.filter((control) => control.value !== defaultOf(control));
  return new URLSearchParams([
    ...chosen.map((control) => [control.id, holdsJson(control) ? JSON.parse(control.value) : control.value]),
    // The links of the model's reasons set these. They have a sentence in place of a control.
    ...[...earlier].filter(([key]) => key === "target" || key === "leads"),
  ]);
}

// The cards are kept while the view stays, so that Back finds them as they were left.
let [view, found, cards] = [null, [], []];

function setView(wanted) {
  setControls(wanted);
  const next = viewOfControls(wanted);
  if (view && `${view}` === `${next}`) return;
  [view, found, cards] = [next, matching(next), []];
  const bold = (text) => html("b", {}, html("bdi", {}, clipped(text, 80)));
  const parts = [view.has("leads") && ["With “", bold(view.get("leads")), "” among the top three"], view.has("target") && [" for ", bold(view.get("target"))]];
  byId("word").replaceChildren(html("span", {}, parts, "."));
  byId("word").hidden = !parts.some(Boolean);
}

function addPage() {
  let characters = 0;
  for (const match of found.slice(cards.length, cards.length + PAGE)) {
    cards.push(card(match, address(`row-${match.entry.row}`, view), false));
    characters += match.entry.text.length * match.results.length;
    if (characters > PAGE_CHARACTERS) break;
  }
}

function drawList(atLeast) {
  while (cards.length < Math.min(atLeast, found.length)) addPage();
  const filtered = found.length < data.documents.length;
  const outOf = filtered ? ` that match, out of ${data.documents.length.toLocaleString("en")}` : "";
  byId("list").replaceChildren(...cards);
  byId("count").textContent = found.length ? `Showing ${cards.length} of ${counted(found.length, "document")}${outOf}.` : "No document matches.";
  byId("more").hidden = cards.length >= found.length;
  byId("clear").hidden = ![...view.keys()].some((key) => key !== "order");
  byId("whole").hidden = true;
}

function drawRow(row) {
  const match = () => found.find(({ entry }) => entry.row === row);
  // The document wins over filters that would hide it.
  if (!match()) setView(new URLSearchParams());
  byId("list").replaceChildren(...(match() ? [card(match(), address(`row-${row}`, view), true)] : []));
  byId("count").textContent = match() ? `Showing row ${row} alone.` : `Row ${row} is not in this audit.`;
  byId("more").hidden = byId("clear").hidden = true;
  byId("whole").hidden = false;
}

// An entry of the history without a state is new, and the reader is taken to its place. An old one is restored as it was left.
function follow(isReturn) {
  const [place, ...filters] = location.hash.slice(1).split("?");
  const row = /^row-(\d+)$/.exec(place)?.[1];
  const isNew = !history.state;
  setView(new URLSearchParams(filters.join("?")));
  if (row) drawRow(Number(row));
  else drawList(history.state?.shown || 1);
  record("replaceState", { ...history.state, shown: cards.length }, location.hash && address(place, view));
  const target = row ? (byId("list").firstElementChild ?? byId("status")) : place && byId(place);
  if (isReturn && !isNew) {
    document.links[history.state.link]?.focus({ preventScroll: true });
    scrollTo(0, history.state.top ?? 0);
  }
  if (!isNew || !target) return;
  (row ? byId("status") : target).scrollIntoView();
  if (!target.matches("a, button, input, select")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

// The browser would scroll before the list is drawn again, and would not give the focus back.
history.scrollRestoration = "manual";
const remember = (more) => record("replaceState", { ...history.state, top: scrollY, ...more }, location.hash);
addEventListener("scrollend", () => remember());

function go(hash, state = null, how = "pushState") {
  remember();
  record(how, state, hash);
  follow(false);
  remember();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const href = link?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  remember({ link: [...document.links].indexOf(link) });
  const hash = href.includes("?") ? href : address(href.slice(1), view);
  go(hash, null, hash === location.hash ? "replaceState" : "pushState");
});
byId("filters").addEventListener("input", ({ target }) => {
  // A search is one step back, however many letters it has.
  const typing = target.id === "search";
  go(address("documents", viewOfControls(view)), { typing }, typing && history.state?.typing ? "replaceState" : "pushState");
});
byId("clear").addEventListener("click", () => {
  go(address("documents", new URLSearchParams([...view].filter(([key]) => key === "order"))), {});
  byId("search").focus();
});
byId("whole").addEventListener("click", () => go(address("documents", view)));
byId("more").addEventListener("click", () => {
  const shown = cards.length;
  go(location.hash, { ...history.state, shown: shown + 1 }, "replaceState");
  cards[shown].focus();
});
addEventListener("popstate", () => follow(true));

// A browser does not scroll to what is partly in view already, even if the menu covers it.
document.addEventListener("focusin", ({ target }) => {
  const hidden = document.querySelector("nav").getBoundingClientRect().bottom + 8 - target.getBoundingClientRect().top;
  if (hidden > 0 && target.matches("main :focus-visible")) scrollBy(0, -hidden);
});

// A notebook's frame may not open the print dialog.
byId("print").hidden = self !== top;
byId("print").addEventListener("click", () => print());
addEventListener("beforeprint", () => (document.querySelector("details.printed").open = true));
follow(true);
