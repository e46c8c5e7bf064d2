
// This script has the controls: filters, keys, links and the graph.
const search = document.getElementById("search");
const expand = document.getElementById("expand");
const withinChip = document.getElementById("within");
const tools = document.querySelector(".tools");
const filters = all("[data-filter]");
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const press = (button, on) => button.setAttribute("aria-pressed", on);

// within are the stacks to which a click on a graph has narrowed the search.
let within;
function filter() {
  withinChip.hidden = !within;
  if (within) withinChip.textContent = `in ${within.length > 1 ? `${within.length} stacks` : within[0]} ×`;
  document.getElementById("shown").value = narrow(search.value, filters.filter(pressed).map((button) => button.dataset.filter), within);
}

function clear() {
  search.value = "";
  within = undefined;
  for (const button of filters) press(button, false);
  filter();
}

function toggleAll() {
  const wide = expand.textContent === "Expand all";
  opened = new Set();
  for (const box of all(wide ? "#changes details, #order details, .more" : ".change, .fold, .more")) box.open = wide;
  expand.textContent = wide ? "Collapse all" : "Expand all";
}

// here is what was last clicked, linked to or stepped on. The keys go on from there, or else from the top of the window.
let here;
function step(by) {
  const stops = all("main summary").filter((s) => !s.closest("[hidden]") && !s.parentElement.parentElement.closest("details:not([open])"));
  const edge = tools.getBoundingClientRect().bottom;
  const box = here?.getBoundingClientRect();
  const ahead = box?.height && box.bottom > edge && box.top < innerHeight
    ? (stop) => here.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING
    : (stop) => stop.getBoundingClientRect().top >= edge;
  let next = stops.findIndex(ahead);
  if (next < 0) next = stops.length;
  if (by < 0) next -= stops[next - 1]?.contains(here) ? 2 : 1;
  stops[Math.max(0, Math.min(stops.length - 1, next))]?.focus();
}

document.querySelector("main").addEventListener("focusin", ({ target }) => {
  if (target.matches("summary")) here = target;
});

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (target.closest("main")) here = target;
  if (!link) return;
  here = document.getElementById(link.hash.slice(1));
  if (here.closest("[hidden]")) clear();
  for (let box = here.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
});

if (search) {
  new ResizeObserver(() => document.documentElement.style.setProperty("--tools", `${tools.offsetHeight}px`)).observe(tools);
  search.addEventListener("input", () => {
    here = undefined;
    filter();
  });
  withinChip.addEventListener("click", () => {
    within = undefined;
    filter();
  });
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

for (const button of all(".zoom")) {
  // A very wide picture could not be read if it were shrunk to fit.
  press(button, button.parentElement.querySelector("svg").width.baseVal.value > 1800);
  button.addEventListener("click", () => press(button, !pressed(button)));
}

// Pointing at a node of the graph fades all but its neighbours, and a click finds it in the graph's stacks.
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
    if (!search || node.matches(".same, .component")) continue;
    node.classList.add("linked");
    node.addEventListener("click", () => {
      clear();
      search.value = node.dataset.address;
      if (document.getElementById("stacks")) within = picture.closest("[data-stacks]").dataset.stacks.split("\n");
      filter();
    });
  }
}
