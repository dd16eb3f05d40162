'use strict';
// The selected function: its hot source lines, its callers and its callees.

/** @typedef {(cost: Cost) => HTMLElement} CostCell */

const LINE_LIMIT = 20;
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
 * The hottest lines, in the order of the source.
 * @param {Sums} sums
 * @param {number} fn
 */
function linesOf(sums, fn) {
  const {nodes, places} = sums.profile;
  const own = [...places.keys()].filter((id) => places[id][0] === fn && places[id][2]);
  if (!own.length) return [];
  const indexes = new Int32Array(places.length).fill(-1);
  own.forEach((id, index) => indexes[id] = index);
  const {self, total} = sums.tally(own.length, (node) => indexes[nodes.place[node]]);
  return own.map((id, index) => {
    const [, file = 0, line = 0, source = ''] = places[id];
    return {file, line, source, self: costAt(self, index), total: costAt(total, index)};
  }).filter((line) => line.total.weight)
    .sort((a, b) => b.total.weight - a.total.weight).slice(0, LINE_LIMIT)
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
  /** @type {(title: string, groupOf: (above: number, below: number) => number) => HTMLElement[]} */
  const table = (title, groupOf) => {
    const {total} = page.sums.tally(functions.length,
      (node) => nodes.parent[node] ? groupOf(nodes.fn[nodes.parent[node]], nodes.fn[node]) : -1);
    const size = (/** @type {number} */ id) =>
      total[id * PARTS + WEIGHT] + total[id * PARTS + BEFORE];
    const rows = [...functions.keys()].filter((id) => size(id) && id !== fn)
      .sort((a, b) => size(b) - size(a)).slice(0, NEIGHBOUR_LIMIT).map((id) => {
        const link = element('button', '', formatName(functions[id]));
        link.onclick = () => page.change({selected: id});
        return [costCell(costAt(total, id)), element('td', 'text', link)];
      });
    return rows.length ? [smallTable(['total', title], rows)] : [];
  };
  return [
    ...table('called by', (above, below) => below === fn ? above : -1),
    ...table('calls', (above, below) => above === fn ? below : -1),
  ];
}
