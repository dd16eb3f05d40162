'use strict';
// The selected function: its hot source lines, its callers and its callees.

/** @typedef {(cost: Cost) => HTMLElement} CostCell */

const LINE_LIMIT = 20;
const COLD_LINE = 0.05; // of the hottest; listed only if its text is at hand
const NEIGHBOUR_LIMIT = 6;

/**
 * @param {ProfileFunction} about
 * @param {string[]} facts
 */
function functionSummary(about, facts) {
  return [
    element('h2', '', formatName(about), element('span', 'faint', ` ${about.module}`)),
    ...(about.fullName ? [element('p', 'faint', element('code', '', about.fullName))] : []),
    element('p', '', ...facts.map((fact) => element('span', '', `${fact} `))),
  ];
}

/**
 * @param {string[]} titles of which the last is a text's
 * @param {HTMLElement[][]} rows
 */
function smallTable(titles, rows) {
  const headings =
    titles.map((title, i) => element('th', i + 1 < titles.length ? '' : 'text', title));
  return element('table', '', ...[headings, ...rows].map((cells) => element('tr', '', ...cells)));
}

/**
 * @param {Nodes} nodes
 * @param {number} fn
 */
function nodesOf(nodes, fn) {
  const found = [];
  for (let node = 0; (node = nodes.fn.indexOf(fn, node + 1)) > 0;) found.push(node);
  return found;
}

/**
 * The hottest lines, in the order of the source.
 * @param {Sums} sums
 * @param {number} fn
 */
function linesOf(sums, fn) {
  const {nodes, places} = sums.profile;
  const withLines = nodesOf(nodes, fn).filter((node) => places[nodes.place[node]][2]);
  const lines = sums.tallySome(withLines, (node) => nodes.place[node]).slice(0, LINE_LIMIT)
    .map(({group, self, total}) => {
      const [, file = 0, line = 0, source = ''] = places[group];
      return {file, line, source, self, total};
    });
  return lines
    .filter((line) => line.source || line.total.weight >= COLD_LINE * lines[0].total.weight)
    .sort((a, b) => a.line - b.line);
}

/**
 * A table for each source file.
 * @param {Sums} sums
 * @param {number} fn
 * @param {CostCell} costCell
 */
function lineTables(sums, fn, costCell) {
  const lines = linesOf(sums, fn);
  return [...new Set(lines.map((line) => line.file))].map((file) => {
    const path = sums.profile.files[file];
    const rows = lines.filter((line) => line.file === file).map(({self, total, line, source}) => [
      costCell(self), costCell(total), element('td', 'faint', String(line)),
      Object.assign(element('td', 'text source', source), {title: source}),
    ]);
    const table = smallTable(['self', 'total', 'line', path.replace(/^.*\//, '')], rows);
    return Object.assign(table, {className: 'lines', title: path});
  });
}

/**
 * @param {Page} page
 * @param {number} fn
 * @param {CostCell} costCell
 */
function neighbourTables(page, fn, costCell) {
  const {nodes, functions} = page.profile;
  const own = nodesOf(nodes, fn);
  const below = [];
  for (const node of own) {
    for (let child = node + 1; child < nodes.end[node]; child = nodes.end[child]) below.push(child);
  }
  const callers = page.sums.tallySome(own.filter((node) => nodes.parent[node]),
    (node) => nodes.fn[nodes.parent[node]]);
  const callees = page.sums.tallySome(below.sort((a, b) => a - b), (node) => nodes.fn[node]);
  return Object.entries({'called by': callers, 'calls': callees}).flatMap(([title, found]) => {
    const rows = found.filter(({group}) => group !== fn).slice(0, NEIGHBOUR_LIMIT).map((row) => {
      const link = element('button', '', formatName(functions[row.group]));
      link.onclick = () => page.change({selected: row.group});
      return [costCell(row.total), element('td', 'text', link)];
    });
    return rows.length ? [smallTable(['total', title], rows)] : [];
  });
}
