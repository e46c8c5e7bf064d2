// The page is complete without this script, which adds search, filters and keys. It never writes markup.
"use strict";
document.documentElement.classList.add("live");

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.getElementById("search");
const expand = document.getElementById("expand");
const filters = all("[data-filter]");
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const press = (button, on) => button.setAttribute("aria-pressed", on);

// An entry is what a search finds: one change, or a card that has none.
const cards = all("#changes .card").map((card) => {
  const about = [card.dataset.stacks, ...all(":scope > summary :is(h3, .type, .cause, .pill)", card).map((e) => e.textContent)];
  const changes = all(".change", card);
  const entries = (changes.length ? changes : [card]).map((element) => ({
    element,
    action: element.dataset.action,
    text: [...about, element.dataset.address, element.dataset.action, element.textContent].join(" ").toLowerCase(),
  }));
  return { card, entries, link: card.id && document.querySelector(`nav a[href="#${card.id}"]`) };
});
const changes = all(".change");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const actions = filters.filter(pressed).map((button) => button.dataset.filter);
  const found = [];
  for (const { card, entries, link } of cards) {
    const before = found.length;
    for (const { element, action, text } of entries) {
      const match = (!actions.length || actions.includes(action)) && words.every((word) => text.includes(word));
      element.hidden = !match;
      if (match) found.push(element);
    }
    card.hidden = found.length === before;
    if (link) link.hidden = card.hidden;
    if (words.length && !card.hidden) card.open = true;
  }
  for (const group of all(".group, nav .links")) group.hidden = !group.querySelector(":scope > :is(.card, a):not([hidden])");
  const shown = changes.filter((change) => !change.hidden).length;
  document.getElementById("shown").value = words.length || actions.length ? `${shown} of ${changes.length} shown` : "";
  document.getElementById("nothing").hidden = found.length > 0;
  reveal(words.length ? found.slice(0, 100) : [], words);
}

// reveal marks the words, and opens a change for as long as one of them is found in its properties.
let revealed = [];
function reveal(elements, words) {
  for (const element of revealed) element.open = false;
  revealed = [];
  const ranges = [];
  for (const element of elements) {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const node = texts.currentNode;
      for (const word of words) {
        const at = node.data.toLowerCase().indexOf(word);
        if (at < 0 || at + word.length > node.length) continue;
        ranges.push(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
        if (!element.open && node.parentElement.closest(".properties")) {
          element.open = true;
          revealed.push(element);
        }
      }
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, 2000)));
}

function clear() {
  search.value = "";
  for (const button of filters) press(button, false);
  filter();
}

function toggleAll() {
  const open = expand.textContent === "Expand all";
  revealed = [];
  for (const change of changes) change.open = open;
  if (open) for (const { card } of cards) card.open = true;
  expand.textContent = open ? "Collapse all" : "Expand all";
}

function step(by) {
  const stops = all("main summary").filter((s) => !s.closest("[hidden]") && !s.parentElement.parentElement.closest("details:not([open])"));
  const at = stops.indexOf(document.activeElement);
  stops[Math.max(0, Math.min(stops.length - 1, at + by))]?.focus();
}

if (search) {
  search.addEventListener("input", filter);
  expand.addEventListener("click", toggleAll);
  for (const button of filters) {
    button.addEventListener("click", () => {
      press(button, !pressed(button));
      filter();
    });
  }
  const anywhere = { Escape: () => (clear(), search.blur()) };
  const inSearch = { ...anywhere, Enter: () => step(1), ArrowDown: () => step(1) };
  const outside = { ...anywhere, "/": () => (search.focus(), search.select()), j: () => step(1), k: () => step(-1), e: toggleAll };
  document.addEventListener("keydown", (event) => {
    const run = (event.target === search ? inSearch : outside)[event.key];
    if (!run || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    event.preventDefault();
    run();
  });
}

document.getElementById("copy")?.addEventListener("click", async ({ target }) => {
  const command = document.getElementById("command");
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
  }
});

for (const button of all(".zoom")) button.addEventListener("click", () => press(button, !pressed(button)));

// Pointing at a node of the graph fades all but its neighbours, and a click finds its changes.
for (const picture of all(".picture")) {
  const nodes = all(".node", picture);
  const edges = all(".edge", picture);
  for (const node of nodes) {
    const id = node.dataset.node;
    node.addEventListener("pointerenter", () => {
      const near = new Set([id]);
      for (const edge of edges) {
        const { from, to } = edge.dataset;
        if (from === id || to === id) near.add(from).add(to);
        else edge.classList.add("far");
      }
      for (const other of nodes) other.classList.toggle("far", !near.has(other.dataset.node));
    });
    node.addEventListener("pointerleave", () => all(".far", picture).forEach((e) => e.classList.remove("far")));
    if (!search || node.matches(".same, .wait")) continue;
    node.classList.add("linked");
    node.addEventListener("click", () => {
      clear();
      search.value = node.dataset.address;
      filter();
      document.getElementById("changes").scrollIntoView();
    });
  }
}
