'use strict';
// The table of functions, sorted by any column.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key numbers sort largest first, texts from A
 * @property {(row: Row) => HTMLElement} cell
 * @property {string} [className] "optional" gives way where there is little room
 */

const ROWS_AT_ONCE = 60;

/**
 * The columns that every table ends in.
 * @template {{about: ProfileFunction}} Row
 * @returns {Column<Row>[]}
 */
function nameColumns() {
  /** @type {(className: string, tip: string, ...children: Content[]) => HTMLElement} */
  const cell = (className, tip, ...children) =>
    Object.assign(element('td', className, ...children), {title: tip});
  return [{
    title: 'function',
    className: 'text wide',
    key: ({about}) => about.name.toLowerCase(),
    cell: ({about}) => cell('text wide', `${about.fullName || about.name}\n${about.module}`,
      formatName(about), element('span', 'faint', about.inlined ? ' [inlined]' : '')),
  }, {
    title: 'module',
    className: 'text optional',
    key: ({about}) => about.module.toLowerCase(),
    cell: ({about}) => cell('text optional faint', about.module, about.module),
  }];
}

/** @template {{fn: number, about: ProfileFunction}} Row */
class FunctionTable {
  /**
   * @param {Page} page
   * @param {Column<Row>[]} columns
   * @param {number} sortedBy
   */
  constructor(page, columns, sortedBy) {
    this.page = page;
    this.columns = columns;
    this.sortedBy = sortedBy;
    this.reversed = false;
    this.limit = ROWS_AT_ONCE;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row[]} those that the search lets pass, in order */
    this.listed = [];
    byId('columns-row').replaceChildren(...columns.map((column, index) => {
      const button = element('button', '', column.title);
      button.onclick = () => this.sortBy(index);
      return element('th', column.className || '', button);
    }));
    byId('more').onclick = () => this.fill(this.limit * 4);
    byId('rows').onkeydown = (event) => this.press(event);
  }

  /** @param {number} index */
  sortBy(index) {
    this.reversed = index === this.sortedBy && !this.reversed;
    this.sortedBy = index;
    this.show(this.rows);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const matches = this.page.matches;
    const keyed = rows.filter((row) => !row.about.fold && (!matches || matches[row.fn]))
      .map((row) => ({row, key: this.columns[this.sortedBy].key(row)}));
    const rises = /text/.test(this.columns[this.sortedBy].className || '') !== this.reversed;
    keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (rises ? 1 : -1));
    this.rows = rows;
    this.listed = keyed.map(({row}) => row);
    [...byId('columns-row').children].forEach((heading, index) => {
      if (index !== this.sortedBy) heading.removeAttribute('aria-sort');
      else heading.setAttribute('aria-sort', rises ? 'ascending' : 'descending');
    });
    this.fill(ROWS_AT_ONCE);
    byId('functions').scrollTop = 0;
  }

  /** @param {number} limit */
  fill(limit) {
    this.limit = limit;
    const lines = document.createDocumentFragment();
    for (const row of this.listed.slice(0, limit)) {
      const line = element('tr', '', ...this.columns.map((column) => column.cell(row)));
      line.tabIndex = lines.firstChild ? -1 : 0;
      line.onfocus = () => this.page.change({selected: row.fn});
      lines.append(line);
    }
    byId('rows').replaceChildren(lines);
    byId('more').hidden = this.listed.length <= limit;
    byId('more').textContent = `Show more of the ${counted(this.listed.length, 'function')}`;
    this.markSelected();
  }

  markSelected() {
    [...byId('rows').children].forEach((line, index) => {
      const fn = this.listed[index].fn;
      line.setAttribute('aria-selected', String(fn >= 0 && fn === this.page.settings.selected));
    });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    const line = /** @type {HTMLElement} */ (event.target);
    const next = event.key === 'ArrowDown' ? line.nextElementSibling : line.previousElementSibling;
    if (next instanceof HTMLElement) next.focus();
  }
}
