'use strict';
// What the page says about two sets of runs. Whether a function changed beyond doubt was settled by
// perch diff; the graph shows through which callers that came about.

/** @typedef {ComparedRow & {fn: number, about: ProfileFunction}} ChangeRow */

// Below this fraction, a frame's change gets no tint at all.
const NOTABLE_CHANGE = 0.03;

class ComparisonFigures {
  /**
   * @param {Page} page
   * @param {Comparison} comparison
   */
  constructor(page, comparison) {
    const {functions, event} = page.profile;
    const identity = (/** @type {ComparedRow | ProfileFunction} */ {name, qualifier, module}) =>
      [name, qualifier || '', module].join('\n');
    const ids = new Map(functions.map((about, fn) => [identity(about), fn]));
    this.page = page;
    this.unit = comparison.ofShares ? 'percent' : event.unit;
    /** @type {ChangeRow[]} */
    this.rows = comparison.rows.map((row) => {
      const [fn = -1] = [ids.get(identity(row))];
      return {...row, fn, about: functions[fn] || {...row, kind: 'unknown'}};
    });
    this.flagged = new Set(this.rows.filter((row) => row.significant).map((row) => row.fn));
    this.hasStates = false;
    this.legend = [
      ['more', 'more'], ['less', 'less'], ['maybeMore', 'perhaps more'],
      ['maybeLess', 'perhaps less'], ['group', 'same'],
    ];
    const ranks = new Map(this.rows.map((row, index) => [row, -index]));
    /** @type {Column<ChangeRow>[]} */
    const columns = [
      {title: 'change', key: (row) => ranks.get(row) || 0, cell: (row) => this.changeCell(row)},
      {
        title: '95% interval',
        key: (row) => row.low,
        cell: (row) => element('td', 'faint', this.interval(row)),
      },
      this.sideColumn('before'),
      this.sideColumn('after'),
    ];
    this.table = new FunctionTable(page, [...columns, ...nameColumns()], 0);
    byId('headline').className = `verdict ${comparison.verdict}`;
  }

  /**
   * @param {'before' | 'after'} side
   * @returns {Column<ChangeRow>}
   */
  sideColumn(side) {
    return {
      title: side,
      className: 'optional',
      key: (row) => row[side],
      cell: (row) => element('td', 'optional', formatAmount(row[side], this.unit)),
    };
  }

  /** @param {ChangeRow} row */
  changeCell({before, after, significant}) {
    const className = significant ? `sure ${after > before ? 'more' : 'less'}` : '';
    return element('td', className,
      `${significant ? '* ' : ''}${formatChange(after - before, this.unit)}`);
  }

  /** @param {ChangeRow} row */
  interval({low, high}) {
    return `${formatChange(low, this.unit)} to ${formatChange(high, this.unit)}`;
  }

  /**
   * A strong colour needs a change above the frame's own sampling error, much of which lies in
   * flagged functions.
   * @param {Frame} frame
   */
  paintOf({cost}) {
    const change = cost.weight - cost.before;
    if (Math.abs(change) > NORMAL_95 * Math.sqrt(cost.variance) && cost.flagged / change > 1 / 3) {
      return change > 0 ? 'more' : 'less';
    }
    if (Math.abs(change) <= NOTABLE_CHANGE * cost.before) return 'group';
    return change > 0 ? 'maybeMore' : 'maybeLess';
  }

  /** @param {Cost} cost */
  brief({before, weight}) {
    return formatChange(weight - before, this.unit);
  }

  /** @param {Cost} cost */
  full(cost) {
    const [before, after] = [cost.before, cost.weight].map((side) => formatAmount(side, this.unit));
    return `${before} → ${after} (${formatChange(cost.weight - cost.before, this.unit)})`;
  }

  /**
   * @param {Cost} total
   * @param {Cost | null} self
   */
  facts(total, self) {
    const hasSelf = self && (self.weight || self.before);
    return [`total ${this.full(total)}`, ...(hasSelf ? [`self ${this.full(self)}`] : [])];
  }

  showTable() {
    this.table.show(this.rows);
  }

  /** @param {FunctionRow} row */
  details({fn, about, self, total}) {
    const row = this.rows.find((candidate) => candidate.fn === fn);
    const verdict = !row ? 'It has no cost of its own.' :
      `Its own cost ${row.significant ? 'changed beyond doubt' : 'may not have changed'}: ` +
      `${this.interval(row)}.`;
    return [
      ...functionSummary(about, this.facts(total, self)),
      element('p', '', verdict),
      ...neighbourTables(this.page, fn, (cost) => element('td', '', this.full(cost))),
    ];
  }
}
