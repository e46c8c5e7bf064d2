// The page is complete without its scripts, which never write markup. This one narrows it to what a search finds.
"use strict";
document.documentElement.classList.add("live");

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
const count = (n, one, many) => `${n} ${n === 1 ? one : many}`;

// What names stacks or counts them is not searched as text: a card for "every stack but ann/dev" is not about ann/dev.
const unsearched = ".stacks, .scope, .legend, .as, .counts, .counts-of, .sign, .pill.shared, .usual, .fold > summary";

function textsOf(element) {
  const texts = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) =>
    node.nodeType === Node.TEXT_NODE ? NodeFilter.FILTER_ACCEPT : node.matches(unsearched) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP);
  while (walker.nextNode()) texts.push(walker.currentNode);
  return texts;
}

// wordsOf keeps a sentence whole where a part of it is set as code.
const wordsOf = (element) => textsOf(element).map((node) => (node.parentElement.closest(".message, .help, pre") ? node.data : ` ${node.data} `)).join("");

// real is the text as it reads in one stack.
function real(text, stack) {
  const cut = stack.indexOf("/");
  return text.replaceAll("‹user›", () => stack.slice(0, cut)).replaceAll("‹stage›", () => stack.slice(cut + 1));
}

// An entry is what a search finds: a change, a notice, a step, a node of a graph or a stack.
const owners = new Map();
let entries;
function entryOf(element) {
  const owner = element.closest("[data-stacks]") ?? element;
  if (!owners.has(owner)) {
    const head = owner !== element && owner.querySelector(":scope > summary");
    owners.set(owner, { stacks: (owner.dataset.stacks ?? "").split("\n"), about: head ? wordsOf(head) : "" });
  }
  const { stacks, about } = owners.get(owner);
  const drawn = element.matches(".node");
  const action = element.dataset.action ?? element.dataset.step ?? (drawn ? element.classList[2] : undefined);
  let text = plain([action, element.dataset.address, wordsOf(element), about].join(" "));
  // A value is shown with its quotes and backslashes escaped, and may be sought without.
  if (text.includes("\\")) text += "\n" + text.replace(/\\(["\\])/g, "$1");
  return { element, stacks, action, drawn, text, named: Boolean(owner.dataset.named) && text.includes("‹") };
}

// stacksWith are those of the entry's stacks in which it has all the terms.
function stacksWith({ stacks, text, named }, terms, within) {
  const open = terms.filter((term) => !text.includes(term));
  return stacks.filter((stack) => {
    if (within && !within.includes(stack)) return false;
    if (!open.length) return true;
    const name = stack.toLowerCase();
    const own = named ? real(text, name) : text;
    return open.every((term) => name.includes(term) || own.includes(term) || (term.includes("‹") && own.includes(real(term, name))));
  });
}

// find takes the query as one phrase. Only if that is nowhere does it take each word, or each part in quotes.
function find(query, actions, within) {
  entries ??= all("main .entry, main .node:not(.junction)").map(entryOf);
  const run = (terms) => {
    const found = new Map();
    for (const entry of entries) {
      const stacks = !actions.length || actions.includes(entry.action) ? stacksWith(entry, terms, within) : [];
      if (stacks.length) found.set(entry, stacks);
    }
    return { found, terms };
  };
  const phrase = plain(query).trim();
  const whole = run(phrase ? [phrase] : []);
  const words = [...phrase.matchAll(/"([^"]+)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
  return whole.found.size || !phrase || words[0] === phrase ? whole : run(words);
}

// What a search has opened closes again when it moves on.
let opened = new Set();
function open(element) {
  for (let box = element.closest("details"); box; box = box.parentElement.closest("details")) {
    if (!box.open) opened.add(box);
    box.open = true;
  }
}

// narrow shows what matches and nothing else, and gives a line that counts it.
function narrow(query, actions, within) {
  for (const box of opened) box.open = false;
  opened = new Set();
  for (const note of all(".as")) note.remove();
  const active = Boolean(query.trim() || actions.length || within);
  const { found, terms } = find(query, actions, within);
  const needed = new Set();
  for (const entry of entries) {
    const match = !active || found.has(entry);
    if (entry.drawn) entry.element.classList.toggle("unmatched", !match);
    else entry.element.hidden = !match;
    for (let up = entry.element; match && up && !needed.has(up); up = up.parentElement) needed.add(up);
  }
  for (const holder of all(".holder")) holder.hidden = active && !needed.has(holder);
  for (const link of all("nav a")) link.hidden = Boolean(document.getElementById(link.hash.slice(1)).closest("[hidden]"));
  for (const links of all("nav .links")) links.hidden = !links.querySelector("a:not([hidden])");
  document.getElementById("nothing").hidden = !active || found.size > 0;
  CSS.highlights?.delete("found");
  if (!active) return "";
  reveal(found, terms);
  return tally(found, terms.length > 1);
}

// reveal opens and marks every match, and brings the first into view.
function reveal(found, terms) {
  const marks = new Highlight();
  let first;
  for (const [entry, stacks] of found) {
    // A filter alone opens the cards, and leaves each change as it is.
    open(terms.length ? entry.element : entry.element.parentElement);
    for (const node of terms.length && !entry.drawn ? textsOf(entry.element) : []) {
      const text = node.data.toLowerCase();
      for (const term of terms) {
        const at = text.indexOf(term);
        if (at < 0 || text.length !== node.length) continue;
        if (marks.size < 5000) marks.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + term.length }));
        open(node.parentElement);
        if (entry === found.keys().next().value) first ??= node.parentElement;
      }
    }
    if (entry.named && !entry.drawn) spellOut(entry, stacks, terms);
  }
  CSS.highlights?.set("found", marks);
  const top = found.keys().next().value?.element ?? document.getElementById("nothing");
  // All above the first match is hidden by now, so the top of the page has it and its stack's name.
  const start = document.querySelector(".top").offsetHeight;
  if (scrollY > start) scrollTo(0, start);
  top.scrollIntoView({ block: "nearest" });
  first?.scrollIntoView({ block: "nearest" });
}

// spellOut says how a shared value reads in the stack in which it was found.
function spellOut({ element, text }, stacks, terms) {
  const sought = terms.filter((term) => !text.includes(term));
  const value = [element.dataset.address ?? "", ...textsOf(element).map((node) => node.data)]
    .find((shown) => shown.includes("‹") && sought.some((term) => plain(real(shown, stacks[0])).includes(term)));
  if (!value) return;
  const note = Object.assign(document.createElement("p"), { className: "as" });
  note.append(`In ${stacks[0]}: `, Object.assign(document.createElement("mark"), { textContent: real(value, stacks[0]) }));
  if (stacks.length > 1) note.append(`, and likewise in ${count(stacks.length - 1, "more stack", "more stacks")}`);
  element.append(note);
}

// tally counts a shared change once for each of its stacks, as the header does.
function tally(found, wordByWord) {
  let [changes, total, others] = [0, 0, 0];
  for (const entry of entries) {
    if (entry.element.dataset.action) {
      changes += found.get(entry)?.length ?? 0;
      total += entry.stacks.length;
    } else if (found.has(entry)) {
      others++;
    }
  }
  const elsewhere = others && !changes ? `, ${count(others, "other match", "other matches")}` : "";
  return `${changes} of ${count(total, "change", "changes")}${elsewhere}${wordByWord && found.size ? ", word by word" : ""}`;
}
