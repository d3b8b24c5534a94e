/* markdown(text) gives DOM nodes for the Markdown that models write, in time linear in the text.
   It departs from CommonMark wherever that would drop a character that the judge saw: backslashes, entities,
   tags, formulas, 2*3*4, __init__ and list numbers stay as they are. Links and images are spelled out. */
"use strict";

/* element("p", "note", "text", child): strings become text nodes, and null or false children are left out. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

const markdown = (() => {
  // Marks nested deeper than this stay text. It bounds the passes over each line, and the depth of the page.
  const DEEPEST = 10;

  // No search here can fail over the same text again and again: each stops at the next mark of its own kind.
  const SPAN = new RegExp([
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>[^]+?)(?<!`)\k<ticks>(?!`)/,
    /(?<![\w\])])(?<image>!?)\[(?<label>[^[\]\n]*)\]\((?<address>(?:[^()\s]|\([^()\s]*\))+(?: "[^"\n]*")?)\)/,
    /\$\$[^$]+\$\$|(?<!\\)\\\((?:[^\\]|\\[^()])*\\\)|(?<!\\)\\\[(?:[^\\]|\\[^[\]])*\\\]|\\[*_`]|\b__\w{1,40}__\b/,
    /(?<mark>\*+|_+|~~+)/,
  ].map((pattern) => pattern.source).join("|"), "g");

  function link({ image, label, address }) {
    const name = image ? `[image: ${label}]` : element("span", "link", spans(label));
    return element("span", null, name, element("span", "address", ` (${address})`));
  }

  /* Whether a run of *, _ or ~ between these two characters may start emphasis, and whether it may end it. */
  function sides(mark, before = " ", after = " ") {
    if (mark.length > 3) return {};
    const word = mark[0] === "_" ? /[\p{L}\p{N}]/u : /[a-z\d]/i;
    const inWord = word.test(after) && (mark.length === 1 || word.test(before) || before === ")");
    const isGlob = mark === "*" && before === "/";
    return {
      opens: !word.test(before) && !/[)\]}^/.]/.test(before) && !/[\s),]/.test(after),
      closes: !/[\s(^]/.test(before) && !inWord && !isGlob,
    };
  }

  function spans(text) {
    const nodes = [], open = [];

    // Wraps what follows the matching starts, and returns the part of the mark that found none.
    function close(mark) {
      while (mark) {
        let found = open.findLastIndex((at) => nodes[at] === mark);
        if (found < 0) found = open.findLastIndex((at) => nodes[at][0] === mark[0]);
        if (found < 0) break;
        const at = open[found], used = Math.min(2, mark.length, nodes[at].length);
        nodes.push(element(mark[0] === "~" ? "s" : used === 2 ? "strong" : "em", null, nodes.splice(at + 1)));
        nodes[at] = nodes[at].slice(used);
        open.length = nodes[at] ? found + 1 : found;
        mark = mark.slice(used);
      }
      return mark;
    }

    let done = 0;
    for (const { 0: whole, index, groups } of text.matchAll(SPAN)) {
      nodes.push(text.slice(done, index));
      done = index + whole.length;
      if (groups.code) nodes.push(element("code", null, groups.code));
      else if (groups.address) nodes.push(link(groups));
      else if (!groups.mark) nodes.push(whole);
      else {
        const { opens, closes } = sides(whole, text[index - 1], text[done]);
        const left = closes ? close(whole) : whole;
        if (opens && left && open.push(nodes.length) > DEEPEST) open.shift();
        nodes.push(left);
      }
    }
    return [...nodes, text.slice(done)].filter(Boolean);
  }

  const HEADING = /^ {0,3}#{1,6} +(?=\S)/;
  const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
  const QUOTE = /^ {0,3}> ?/;
  const ITEM = /^ {0,3}(?:[-*+]|(\d{1,9})[.)])[ \t]+(?=\S)/;
  const ALIGNMENT = /^:?-+:?$/;

  const isBlank = (line) => !/\S/.test(line);
  const indent = (line) => line.search(/[^ ]|$/);
  const outdented = (line, width) => line.slice(Math.min(width, indent(line)));
  const fenceOf = (line) => {
    const [, fence, rest] = /^ *(`{3,}|~{3,})([^]*)/.exec(line) ?? [];
    return fence && !rest.includes(fence[0]) ? fence : null;
  };

  /* The first line from `start` that fails the test, or the number of lines. */
  function past(lines, start, test) {
    while (start < lines.length && test(lines[start], start)) start++;
    return start;
  }

  function closingFence(lines, start, fence) {
    return past(lines, start + 1, (line) => !(fenceOf(line)?.startsWith(fence) && fenceOf(line) === line.trim()));
  }

  function cells(line) {
    const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
    return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
  }

  const startsTable = (lines, at) =>
    lines[at].includes("|") && lines[at + 1]?.includes("|") && cells(lines[at + 1]).every((cell) => ALIGNMENT.test(cell));

  /* Each of these reads one block at `start`, and gives its node and the line after it. */

  function fencedCode(lines, start) {
    const fence = fenceOf(lines[start]), margin = indent(lines[start]), end = closingFence(lines, start, fence);
    const node = element("pre", null, lines.slice(start + 1, end).map((line) => `${outdented(line, margin)}\n`).join(""));
    const language = lines[start].slice(margin + fence.length).trim();
    if (language) node.dataset.language = language;
    return [node, end + 1];
  }

  function indentedCode(lines, start) {
    const end = past(lines, start, (line) => isBlank(line) || (indent(line) >= 4 && !fenceOf(line)));
    return [element("pre", null, lines.slice(start, end).join("\n").trimEnd()), end];
  }

  function quote(lines, start, depth) {
    const end = past(lines, start, (line) => QUOTE.test(line));
    const inner = lines.slice(start, end).map((line) => line.replace(QUOTE, ""));
    return [element("blockquote", null, blocks(inner, depth + 1)), end];
  }

  // Models indent loosely, so two spaces nest under any marker, and a fence holds its lines at any indentation.
  function listItem(lines, start, depth) {
    const [marker, number] = ITEM.exec(lines[start]), margin = indent(marker), first = lines[start].slice(marker.length);
    let end = start;
    do {
      const fence = fenceOf(end === start ? first : lines[end]);
      end = (fence ? closingFence(lines, end, fence) : end) + 1;
    } while (end < lines.length && (isBlank(lines[end]) || indent(lines[end]) >= margin + 2));
    const rest = lines.slice(start + 1, end).map((line) => outdented(line, marker.length));
    const node = element("li", null, blocks([first, ...rest], depth + 1));
    if (number) node.value = Number(number);
    return [node, end];
  }

  function list(lines, start, depth) {
    const kind = (line = "") => ITEM.test(line) && !RULE.test(line) && (ITEM.exec(line)[1] ? "ol" : "ul");
    const node = element(kind(lines[start]));
    while (kind(lines[start]) === node.localName) {
      const [item, end] = listItem(lines, start, depth);
      node.append(item);
      start = end;
    }
    return [node, start];
  }

  // A row keeps the cells it has, however many the header has.
  function table(lines, start) {
    const end = past(lines, start + 2, (line) => line.includes("|"));
    const aligned = cells(lines[start + 1]).map((cell) => cell.endsWith(":") && (cell[0] === ":" ? "centred" : "number"));
    const row = (tag, line) => element("tr", null, cells(line).map((cell, i) => element(tag, aligned[i], spans(cell))));
    const body = lines.slice(start + 2, end).map((line) => row("td", line));
    return [element("table", null, element("thead", null, row("th", lines[start])), element("tbody", null, body)), end];
  }

  // In a displayed formula, a line that starts with - or + is no list.
  function paragraph(lines, start, depth) {
    let inFormula = false;
    const end = past(lines, start, (line, at) => {
      if (at > start && (isBlank(line) || (!inFormula && interrupting(lines, at, depth)))) return false;
      inFormula = inFormula ? !/\$\$|\\\]/.test(line) : ["$$", "\\["].includes(line.trim());
      return true;
    });
    return [element("p", null, spans(lines.slice(start, end).join("\n"))), end];
  }

  const heading = (lines, start) => [element("p", "heading", spans(lines[start].replace(HEADING, ""))), start + 1];
  const rule = (lines, start) => [element("hr"), start + 1];

  /* The reader of the block that starts here, if it is one that needs no blank line before it. */
  function interrupting(lines, at, depth) {
    const line = lines[at];
    if (fenceOf(line)) return fencedCode;
    if (HEADING.test(line)) return heading;
    if (RULE.test(line)) return rule;
    if (depth < DEEPEST && QUOTE.test(line)) return quote;
    if (depth < DEEPEST && ITEM.test(line)) return list;
    return startsTable(lines, at) ? table : null;
  }

  function blocks(lines, depth) {
    const nodes = [];
    for (let at = 0, node; (at = past(lines, at, isBlank)) < lines.length; nodes.push(node)) {
      const read = interrupting(lines, at, depth) ?? (indent(lines[at]) >= 4 ? indentedCode : paragraph);
      [node, at] = read(lines, at, depth);
    }
    return nodes;
  }

  return (text) => blocks(text.split(/\r\n?|\n/).map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length))), 0);
})();
