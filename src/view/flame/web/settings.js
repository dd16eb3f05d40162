'use strict';
// All that the reader has chosen. It is kept in the address, so a link leads to the same view and
// the browser's Back undoes a step.

/**
 * @typedef {object} Settings
 * @property {number[]} range none, or the first tick and the one after the last
 * @property {number[]} tracks none for all
 * @property {number[]} states likewise
 * @property {string} widths in a comparison: before, after or both
 * @property {boolean} inverted
 * @property {number[]} zoom the path of a frame
 * @property {string} search
 * @property {number} selected a function, or -1
 */

/**
 * @param {Profile} profile
 * @returns {Settings}
 */
function defaultSettings({inverted}) {
  return {
    range: [], tracks: [], states: [], widths: 'both', inverted, zoom: [], search: '', selected: -1,
  };
}

/** @param {Settings} settings */
function isFiltered({range, tracks, states}) {
  return Boolean(range.length || tracks.length || states.length);
}

/**
 * @param {Profile} profile
 * @returns {Settings}
 */
function settingsFromAddress(profile) {
  const given = new URLSearchParams(location.hash.slice(1));
  const list = (/** @type {string} */ key, /** @type {number} */ limit) =>
    (given.get(key) || '').split('.').filter((word) => /^\d+$/.test(word)).map(Number)
      .filter((number) => number < limit);
  const range = list('range', profile.ticks + 1).slice(0, 2);
  const [selected = -1] = list('selected', profile.functions.length);
  const widths = given.get('widths');
  return {
    range: profile.tick && range[1] > range[0] ? range : [],
    tracks: list('tracks', profile.tracks.length),
    states: profile.comparison ? [] : list('states', STATES.length),
    widths: profile.comparison && (widths === 'before' || widths === 'after') ? widths : 'both',
    inverted: given.has('inverted') ? given.get('inverted') === 'true' : profile.inverted,
    zoom: list('zoom', profile.functions.length),
    search: given.get('search') || '',
    selected,
  };
}

/**
 * @param {Profile} profile
 * @param {Settings} settings
 * @param {boolean} isStep whether Back should return to what came before
 */
function settingsToAddress(profile, settings, isStep) {
  const spelled = (/** @type {Settings} */ all) => Object.entries(all)
    .map(([key, value]) => [key, Array.isArray(value) ? value.join('.') : String(value)]);
  const usual = spelled(defaultSettings(profile));
  const changed = spelled(settings).filter(([, value], index) => value !== usual[index][1]);
  const address = `#${new URLSearchParams(changed)}`;
  if (address === (location.hash || '#')) return;
  try {
    history[isStep ? 'pushState' : 'replaceState'](null, '', address);
  } catch (error) {
    // A sandboxed preview has no history, and the page works without.
  }
}

/**
 * The options by which perch's commands keep the same samples; '' if there are none such.
 * @param {Profile} profile
 * @param {Settings} settings
 */
function settingsAsOptions(profile, {range, tracks, states}) {
  if (tracks.some((id) => profile.tracks[id].others)) return '';
  return Object.entries({
    time: range.map((tick) => formatSeconds(tick * profile.tick)),
    tid: tracks.map((id) => profile.tracks[id].tid),
    state: states.map((state) => STATES[state]),
    percentage: ['relative'],
  }).filter(([, values]) => values.length).map(([name, values]) => `--${name} ${values}`).join(' ');
}

/**
 * Which functions have the text in their names or match it as a pattern, or are of a module of that
 * name. Case counts only if the text has a capital.
 * @param {Profile} profile
 * @param {string} text
 */
function findFunctions(profile, text) {
  if (!text) return null;
  const flags = text === text.toLowerCase() ? 'i' : '';
  const patterns = [new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), flags)];
  try {
    patterns.push(new RegExp(text, flags));
  } catch (error) {
    // It is plain text, such as "operator(".
  }
  return profile.functions.map(({name, module}) =>
    module === text || patterns.some((pattern) => pattern.test(name)));
}
