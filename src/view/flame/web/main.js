'use strict';
// Ties the parts of the page together: each change of the settings redoes what depends on it.

const CAVEATS_SHOWN = 2;

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.settings = settingsFromAddress(profile);
    this.search = /** @type {HTMLInputElement} */ (byId('search'));
    /** @type {ProfileFigures | ComparisonFigures} */
    this.figures = profile.comparison ? new ComparisonFigures(this, profile.comparison) :
      new ProfileFigures(this);
    /** @type {Sums} */
    this.sums = new Sums(profile, this.settings, this.figures.flagged);
    /** @type {boolean[] | null} for each function, while there is a search */
    this.matches = null;
    /** @type {FunctionRow[]} */
    this.rows = [];
    /** @type {Frame} */
    this.root = new Frame(this.sums, this.settings.inverted, null, -1);
    /** @type {Graph} */
    this.graph = new Graph(this, this.root);
    /** @type {Timeline | null} */
    this.timeline = profile.tick && profile.tracks.length ? new Timeline(this) : null;
    this.showHeader();
    this.listen();
    this.update(() => true);
  }

  /** @param {Partial<Settings>} changes */
  change(changes) {
    this.adopt({...this.settings, ...changes});
    const isStep = Object.keys(changes).some((key) => key !== 'search' && key !== 'selected');
    settingsToAddress(this.profile, this.settings, isStep);
  }

  /** @param {Settings} settings */
  adopt(settings) {
    const before = this.settings;
    this.settings = settings;
    /** @type {(...keys: (keyof Settings)[]) => boolean} */
    const changed = (...keys) => keys.some((key) => String(before[key]) !== String(settings[key]));
    if (changed('range', 'tracks', 'states', 'widths')) {
      this.sums = new Sums(this.profile, settings, this.figures.flagged);
    }
    this.update(changed);
  }

  /** @param {(...keys: (keyof Settings)[]) => boolean} changed */
  update(changed) {
    const {settings, profile, sums} = this;
    const hasNewSums = changed('range', 'tracks', 'states', 'widths');
    if (hasNewSums) this.rows = functionRows(sums);
    if (hasNewSums || changed('inverted')) this.root = new Frame(sums, settings.inverted, null, -1);
    if (changed('search')) this.matches = findFunctions(profile, settings.search);
    if (hasNewSums || changed('search')) {
      this.showMatched();
      this.figures.showTable(this.rows);
    }
    if (hasNewSums || changed('search', 'selected')) this.showDetails();
    if (hasNewSums && this.timeline) this.timeline.show();
    this.showControls();
    this.showFilter();
    this.graph.show(this.root.follow(settings.zoom));
  }

  showHeader() {
    const [headline, ...sentences] = this.profile.sentences;
    const caveats = sentences.map((sentence) => element('p', '', sentence));
    byId('title').textContent = byId('title').title = document.title;
    byId('headline').textContent = headline;
    if (caveats.length > CAVEATS_SHOWN + 1) {
      const rest = caveats.splice(CAVEATS_SHOWN);
      caveats.push(element('details', '', element('summary', '', `${rest.length} more`), ...rest));
    }
    byId('caveats').replaceChildren(...caveats);
  }

  showControls() {
    const {settings, profile} = this;
    showChoice('direction', [['Top down', false], ['Inverted', true]], settings.inverted,
      (inverted) => this.change({inverted, zoom: []}));
    if (profile.comparison) {
      showChoice('widths', [['Both', 'both'], ['Before', 'before'], ['After', 'after']],
        settings.widths, (widths) => this.change({widths}));
    } else if (profile.event.wall) {
      showChoice('states', [['All', ''], ['Running', '0'], ['Runnable', '1'], ['Waiting', '2']],
        settings.states.join(), (state) => this.change({states: state ? [Number(state)] : []}));
    }
    if (this.search.value !== settings.search) this.search.value = settings.search;
    byId('reset').hidden = !(isFiltered(settings) || settings.zoom.length || settings.search);
    byId('legend').replaceChildren(...this.figures.legend.map(([paint, text]) =>
      element('li', '', swatch(colourOf(paint)), text)));
  }

  showFilter() {
    const {settings, profile, sums} = this;
    const line = byId('filter');
    line.hidden = !isFiltered(settings);
    if (line.hidden || !profile.base) return;
    const [from, to] = settings.range.map((tick) => formatSeconds(tick * profile.tick));
    const kept = counted(sums.samples(sums.all), 'sample');
    const percent = formatPercent(percentOf(sums.all.weight, profile.base.weight));
    line.replaceChildren(
      `${to ? `From ${from} s to ${to} s: ` : ''}${kept} (${percent}). Shares are of these.`,
      element('code', '', settingsAsOptions(profile, settings)));
  }

  showMatched() {
    const {matches, profile} = this;
    byId('matched').replaceChildren();
    if (!matches) return;
    const {total} = this.sums.tally(1, (node) => matches[profile.nodes.fn[node]] ? 0 : -1);
    const count = this.rows.filter((row) => matches[row.fn]).length;
    const text = `${this.figures.full(costAt(total, 0))} in ${counted(count, 'function')}`;
    byId('matched').append(swatch(colourOf('match')), count ? text : 'No match');
  }

  /** Until a function is selected, the table's first stands in. */
  showDetails() {
    const [first] = this.figures.table.listed;
    const fn = this.settings.selected < 0 && first ? first.fn : this.settings.selected;
    const row = this.rows.find((candidate) => candidate.fn === fn);
    const lack = fn < 0 ? 'Select a function.' : 'The selected function has no samples here.';
    byId('details').replaceChildren(
      ...(row ? this.figures.details(row) : [element('p', 'faint', lack)]));
    this.figures.table.markSelected();
  }

  listen() {
    this.search.oninput = () => this.change({search: this.search.value});
    byId('reset').onclick = () =>
      this.change({...defaultSettings(this.profile), inverted: this.settings.inverted});
    byId('theme').onclick = () => this.setTheme(!isDark());
    byId('panel-button').onclick = () => byId('panel').toggleAttribute('hidden');
    byId('help-button').onclick = () => byId('help').toggleAttribute('hidden');
    DARK_PREFERENCE.onchange = (event) => this.setTheme(event.matches);
    window.onpopstate = () => this.adopt(settingsFromAddress(this.profile));
    document.onkeydown = (event) => this.press(event);
  }

  /** @param {boolean} dark */
  setTheme(dark) {
    applyTheme(dark);
    this.showMatched();
    this.showControls();
    this.graph.draw();
    if (this.timeline) this.timeline.draw();
  }

  undo() {
    if (!byId('help').hidden) byId('help').hidden = true;
    else if (this.settings.search) this.change({search: ''});
    else if (this.settings.zoom.length) this.change({zoom: [], selected: -1});
    else this.change({range: [], tracks: [], states: [], selected: -1});
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const toGraph = () => this.graph.view.focus();
    /** @type {Record<string, () => void>} */
    const actions = event.target === this.search ? {
      Enter: toGraph,
      Escape: () => this.search.value ? this.change({search: ''}) : toGraph(),
    } : {
      '/': () => this.search.select(),
      '?': () => byId('help-button').click(),
      'i': () => this.change({inverted: !this.settings.inverted, zoom: []}),
      'f': () => byId('panel-button').click(),
      't': () => this.setTheme(!isDark()),
      'Escape': () => this.undo(),
      'Backspace': () => this.change({zoom: this.graph.zoomed.path.slice(0, -1)}),
      ...(event.target === document.body ? {ArrowDown: toGraph, ArrowRight: toGraph} : {}),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}

/** @param {boolean} dark */
function applyTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
}

const DARK_PREFERENCE = matchMedia('(prefers-color-scheme: dark)');
applyTheme(DARK_PREFERENCE.matches);
loadProfile().then((profile) => new Page(profile)).catch((error) => {
  byId('caveats').textContent = `The page is damaged, or this browser is too old: ${error}`;
  throw error;
}).finally(() => requestAnimationFrame(() => setTimeout(() => {
  performance.mark('drawn');
  document.body.removeAttribute('aria-busy');
})));
