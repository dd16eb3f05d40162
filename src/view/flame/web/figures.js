'use strict';
// What the page says about one profile. comparison.js has the same methods for two.

/** @typedef {{fn: number, about: ProfileFunction, self: Cost, total: Cost}} FunctionRow */

const LINE_LIMIT = 30;

/**
 * The costs of every function that the filters keep, the largest total first.
 * @param {Sums} sums
 * @returns {FunctionRow[]}
 */
function functionRows(sums) {
  const {functions, nodes} = sums.profile;
  const {self, total} = sums.tally(functions.length, (node) => nodes.fn[node]);
  return functions.map((about, fn) => ({fn, about, self: costAt(self, fn), total: costAt(total, fn)}))
    .filter((row) => row.total.weight || row.total.before)
    .sort((a, b) => b.total.weight - a.total.weight);
}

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

class ProfileFigures {
  /** @param {Page} page */
  constructor(page) {
    const {event, functions, nodes, entries} = page.profile;
    this.page = page;
    /** @type {Set<number>} */
    this.flagged = new Set();
    const kinds = new Set(functions.map((fn) => fn.kind));
    if (nodes.inlined.includes(1)) kinds.add('inlined');
    if (entries.state.some((state) => state > 0)) kinds.add('waiting');
    this.legend = [
      ['native', 'native'], ['inlined', 'inlined'], ['jit', 'JIT'], ['kernel', 'kernel'],
      ['waiting', 'waiting'], ['unknown', 'unknown or cut'],
    ].filter(([paint]) => kinds.has(paint));
    /** @type {Column<FunctionRow>[]} */
    const columns = [
      {title: 'self', key: (row) => row.self.weight, cell: (row) => this.shareCell(row.self)},
      {
        title: event.unit === 'nanoseconds' ? 'time' : event.unit,
        key: (row) => row.self.weight,
        cell: (row) => element('td', '', this.amount(row.self)),
      },
      {title: 'total', key: (row) => row.total.weight, cell: (row) => this.shareCell(row.total)},
    ];
    const system = (/** @type {FunctionRow} */ {self}) => percentOf(self.system, self.weight);
    if (!event.userOnly) {
      columns.push({
        title: 'sys', key: system, cell: (row) => element('td', 'faint', `${system(row).toFixed()}%`),
      });
    }
    this.table = new FunctionTable(page, [...columns, ...nameColumns()], 0);
  }

  /** @param {Cost} cost */
  share(cost) {
    return shareOf(cost, this.page.sums.base);
  }

  /** @param {Cost} cost */
  amount(cost) {
    return formatAmount(cost.weight, this.page.profile.event.unit);
  }

  /** @param {Cost} cost */
  shareCell(cost) {
    const share = this.share(cost);
    const cell = element('td', cost.weight ? 'bar' : 'faint', formatPercent(share.percent),
      element('span', 'margin', formatMargin(share)));
    cell.style.setProperty('--share', `${share.percent}%`);
    cell.title = `${counted(this.page.sums.samples(cost), 'sample')}; 95% interval ` +
      `${share.low.toFixed(2)}% to ${share.high.toFixed(2)}%`;
    return cell;
  }

  /** @param {Frame} frame */
  paintOf(frame) {
    const {event, functions} = this.page.profile;
    if (event.wall && frame.cost.offCpu === frame.cost.weight) return 'waiting';
    return frame.inlined ? 'inlined' : functions[frame.fn].kind;
  }

  /** @param {Cost} cost */
  brief(cost) {
    return formatPercent(percentOf(cost.weight, this.page.sums.base.weight));
  }

  /** @param {Cost} cost */
  full(cost) {
    const samples = this.page.sums.samples(cost);
    const amount = samples === cost.weight ? '' : `${this.amount(cost)}, `;
    return `${formatShare(this.share(cost))} (${amount}${counted(samples, 'sample')})`;
  }

  /**
   * @param {Cost} total
   * @param {Cost | null} self
   */
  facts(total, self) {
    const facts = [`total ${this.full(total)}`];
    if (self) facts.push(`self ${self.weight ? this.full(self) : 'none'}`);
    if (total.offCpu) facts.push(`${formatPercent(percentOf(total.offCpu, total.weight))} waiting`);
    return facts;
  }

  /** @param {FunctionRow[]} rows */
  showTable(rows) {
    this.table.show(rows);
  }

  /**
   * The hottest lines, in the order of the source.
   * @param {number} fn
   */
  linesOf(fn) {
    const {nodes, places} = this.page.profile;
    const own = [...places.keys()].filter((id) => places[id][0] === fn && places[id][2]);
    if (!own.length) return [];
    const indexes = new Map(own.map((id, index) => [id, index]));
    const {self, total} = this.page.sums.tally(own.length, (node) => {
      const index = nodes.fn[node] === fn ? indexes.get(nodes.place[node]) : -1;
      return index === undefined ? -1 : index;
    });
    return own.map((id, index) => {
      const [, file = 0, line = 0, source = ''] = places[id];
      return {file, line, source, self: costAt(self, index), total: costAt(total, index)};
    }).filter((line) => line.total.weight)
      .sort((a, b) => b.total.weight - a.total.weight).slice(0, LINE_LIMIT)
      .sort((a, b) => a.file - b.file || a.line - b.line);
  }

  /** @param {FunctionRow} row */
  details({fn, about, self, total}) {
    const summary = functionSummary(about, this.facts(total, self));
    const lines = this.linesOf(fn);
    if (!lines.length) {
      return [...summary, element('p', 'faint', 'No source lines are known for this function.')];
    }
    const table = element('table', '');
    lines.forEach((line, index) => {
      if (!index || line.file !== lines[index - 1].file) {
        const path = this.page.profile.files[line.file];
        table.append(element('tr', '', ...['self', 'total', 'line'].map((t) => element('th', '', t)),
          Object.assign(element('th', 'text', path.replace(/^.*\//, '')), {title: path})));
      }
      table.append(element('tr', '', this.shareCell(line.self), this.shareCell(line.total),
        element('td', 'faint', String(line.line)),
        Object.assign(element('td', 'text', line.source), {title: line.source})));
    });
    return [...summary, table];
  }
}
