/* The list of items: filters on the index at once, and unpacks an item's text when it is opened or searched. */
"use strict";

const PAGE_SIZE = 20;
const ENTRY_FIELDS = [
  "id", "rubric", "group", "verdict", "route", "worth", "clarity", "judgesDiffer", "missesGold",
  "position", "chunk", "slot",
];
const ORDERS = {
  worst: (a, b) => a.worth - b.worth || b.clarity - a.clarity,
  best: (a, b) => b.worth - a.worth || b.clarity - a.clarity,
  doubtful: (a, b) => a.clarity - b.clarity,
  input: () => 0,
};
const FLAGS = { judgesDiffer: "judges differ", missesGold: "differs from gold" };

const section = document.getElementById("items");
const packedChunks = document.getElementsByClassName("chunk");
const packedIndex = [...document.getElementsByClassName("index")];
const find = (name) => section.querySelector(`[data-part="${name}"]`);
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const count = (number) => number.toLocaleString("en");

/* A chunk's texts and rows. The browser may still be reading the file, so it waits for the next chunk to start. */
const chunks = [];
function readChunk(number) {
  return (chunks[number] ??= (async () => {
    while (document.readyState === "loading" && !packedChunks[number + 1]) await pause(10);
    return unpack(packedChunks[number].text, about.digits);
  })());
}

const strings = (value) => (value !== null && typeof value === "object" ? Object.values(value).flatMap(strings) : [value]);

function remarks(row) {
  if (row === null || typeof row !== "object") return [];
  return [row.reason, row.cause, ...Object.values(row).flatMap(remarks)].filter((remark) => typeof remark === "string");
}

/* Lower-case text by chunk and slot. Made in the background a chunk at a time, so that the page keeps answering. */
let searchable;
function searchableText() {
  searchable ??= (async () => {
    const lowered = [];
    for (const number of packedIndex.keys()) {
      const { texts, rows } = await readChunk(number);
      lowered.push(texts.map(({ state }, slot) => [...strings(state), ...remarks(rows[slot])].join("\n").toLowerCase()));
      await pause(0);
    }
    return lowered;
  })();
  return searchable;
}

function verdictTag(entry) {
  if (entry.verdict === null) return element("span", "tag", "no verdict");
  const worth = about.worths[entry.rubric][entry.verdict];
  return element("span", `tag ${worth < 0.5 ? "bad" : worth > 0.5 ? "good" : "plain"}`, verdictName(entry.verdict));
}

function itemRow(entry) {
  const facts = [entry.id, Object.keys(about.fields).length > 1 ? entry.rubric : null, entry.group, entry.route];
  facts.push(...Object.keys(FLAGS).map((flag) => (entry[flag] ? FLAGS[flag] : null)));
  const opening = element("span", "opening", "…");
  readChunk(entry.chunk).then(({ texts }) => (opening.textContent = texts[entry.slot].opening || entry.id));
  const summary = element("summary", null,
    element("span", "verdict", verdictTag(entry)),
    opening,
    element("span", "facts", facts.filter((fact) => fact !== null).map((fact) => element("bdi", null, fact))));
  const row = element("details", "item", summary);
  row.draw = async () => {
    if (!row.open) return;
    const { texts, rows } = await readChunk(entry.chunk);
    row.querySelector(".detail")?.remove();
    row.append(itemDetail(texts[entry.slot].state, rows[entry.slot][entry.rubric], entry.rubric, { asTyped: find("as-typed").checked }));
  };
  row.addEventListener("toggle", row.draw);
  return row;
}

/* Fills a menu with the values that occur, and returns its test. A menu with nothing to choose is hidden. */
function menu(name, entries, label = (value) => value) {
  const counts = new Map();
  for (const entry of entries) counts.set(entry[name], (counts.get(entry[name]) ?? 0) + 1);
  const values = [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const select = find(name);
  for (const value of values) {
    select.append(element("option", null, `${value === null ? `no ${name}` : label(value)} (${count(counts.get(value))})`));
  }
  select.hidden = values.length < 2;
  select.choose = (value) => (select.selectedIndex = values.indexOf(value) + 1);
  return () => {
    const chosen = select.selectedIndex - 1;
    return (entry) => chosen < 0 || entry[name] === values[chosen];
  };
}

function flagMenu(entries) {
  const select = find("flag");
  for (const [flag, label] of Object.entries(FLAGS)) {
    const found = entries.filter((entry) => entry[flag]).length;
    if (found) select.append(new Option(`${label} (${count(found)})`, flag));
  }
  select.hidden = select.length < 2;
  return () => {
    const flag = select.value;
    return (entry) => !flag || entry[flag];
  };
}

/* Makes each name in a forest plot lead to that group's items. */
function linkGroups(listed, refresh) {
  for (const name of document.querySelectorAll("[data-groups-of] th bdi")) {
    const group = name.textContent === "(ungrouped)" && !listed.has("(ungrouped)") ? null : name.textContent;
    if (!listed.has(group)) continue;
    const link = Object.assign(element("a", null, name.textContent), { href: "#items" });
    name.replaceChildren(link);
    link.addEventListener("click", () => {
      find("filters").reset();
      find("group").choose(group);
      find("rubric").choose(JSON.parse(name.closest("[data-groups-of]").dataset.groupsOf));
      refresh();
    });
  }
}

async function listItems() {
  const index = await Promise.all(packedIndex.map((part) => unpack(part.text, about.digits)));
  const entries = index.flat().map((values) => Object.fromEntries(values.map((value, i) => [ENTRY_FIELDS[i], value])));
  const menus = [
    menu("rubric", entries), menu("group", entries), menu("verdict", entries, verdictName), menu("route", entries),
    flagMenu(entries),
  ];
  const sorted = {};
  let matching, first, latest = 0;

  function showPage(start) {
    first = start;
    const shown = matching.slice(first, first + PAGE_SIZE);
    find("list").replaceChildren(...shown.map(itemRow));
    find("count").textContent = `${count(matching.length)} of ${count(entries.length)} ${section.dataset.listed}`;
    find("range").textContent = `${count(first + 1)} to ${count(first + shown.length)}`;
    find("pager").hidden = matching.length <= PAGE_SIZE;
    find("previous").disabled = first === 0;
    find("next").disabled = first + PAGE_SIZE >= matching.length;
  }

  async function refresh() {
    const turn = ++latest;
    const terms = [...find("search").value.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g)].map((m) => m[1] ?? m[0]);
    section.ariaBusy = true;
    if (terms.length) find("count").textContent = "Searching…";
    const texts = terms.length ? await searchableText() : null;
    if (turn !== latest) return;
    const has = (entry, term) =>
      texts[entry.chunk][entry.slot].includes(term) || `${entry.id}\n${entry.group ?? ""}`.toLowerCase().includes(term);
    const tests = [...menus.map((chosen) => chosen()), ...terms.map((term) => (entry) => has(entry, term))];
    const order = find("order").value;
    sorted[order] ??= entries.toSorted((a, b) => ORDERS[order](a, b) || a.position - b.position);
    matching = sorted[order].filter((entry) => tests.every((test) => test(entry)));
    showPage(0);
    const top = find("list").firstChild;
    if (top && (turn === 1 || matching.length === 1)) top.open = true;
    section.ariaBusy = false;
  }

  function turnPage(step) {
    showPage(first + step * PAGE_SIZE);
    section.scrollIntoView();
  }

  find("filters").addEventListener("input", refresh);
  find("filters").addEventListener("submit", (event) => event.preventDefault());
  find("previous").addEventListener("click", () => turnPage(-1));
  find("next").addEventListener("click", () => turnPage(1));
  find("as-typed").addEventListener("input", () => [...find("list").children].forEach((row) => row.draw()));
  linkGroups(new Set(entries.map((entry) => entry.group)), refresh);
  refresh();
  setTimeout(searchableText, 300);
}

listItems();
