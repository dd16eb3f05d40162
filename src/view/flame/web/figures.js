'use strict';
// What the page says about one profile. comparison.js has the same methods for two.

/** @typedef {{fn: number, about: ProfileFunction, self: Cost, total: Cost}} FunctionRow */

/**
 * The costs of every function that the filters keep, the largest total first.
 * @param {Sums} sums
 * @returns {FunctionRow[]}
 */
function functionRows(sums) {
  const {functions, nodes} = sums.profile;
  const {self, total} = sums.tally(functions.length, (node) => nodes.fn[node]);
  return functions
    .map((about, fn) => ({fn, about, self: costAt(self, fn), total: costAt(total, fn)}))
    .filter((row) => row.total.weight || row.total.before)
    .sort((a, b) => b.total.weight - a.total.weight);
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
    STATES.forEach((name, state) => state && entries.state.includes(state) && kinds.add(name));
    this.hasStates = kinds.has('runnable') || kinds.has('waiting');
    this.legend = [
      ['native', 'native'], ['inlined', 'inlined'], ['jit', 'JIT'], ['kernel', 'kernel'],
      ['runnable', 'runnable'], ['waiting', 'waiting'], ['unknown', 'unknown or cut'],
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
    const system = (/** @type {FunctionRow} */ {total}) => percentOf(total.system, total.weight);
    if (!event.userOnly) {
      columns.push({
        title: 'sys',
        key: system,
        cell: (row) => element('td', 'faint', `${system(row).toFixed()}%`),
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
    return frame.inlined ? 'inlined' : this.page.profile.functions[frame.fn].kind;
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
    for (const state of /** @type {const} */ (['runnable', 'waiting'])) {
      const percent = percentOf(total[state], total.weight);
      if (percent) facts.push(`${formatPercent(percent)} of it ${state}`);
    }
    return facts;
  }

  /** @param {FunctionRow[]} rows */
  showTable(rows) {
    this.table.show(rows);
  }

  /** @param {FunctionRow} row */
  details({fn, about, self, total}) {
    const shareCell = (/** @type {Cost} */ cost) => this.shareCell(cost);
    return [
      ...functionSummary(about, this.facts(total, self)),
      ...lineTables(this.page.sums, fn, shareCell),
      ...neighbourTables(this.page, fn, shareCell),
    ];
  }
}
