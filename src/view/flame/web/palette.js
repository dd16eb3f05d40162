'use strict';
// The colours of frames. The hue tells the kind; neighbours differ a little, by name and module.

/** @type {Record<string, number[]>} hue, then saturation and lightness in light and in dark */
const PAINTS = {
  native: [24, 92, 74, 68, 40],
  inlined: [50, 88, 81, 62, 29],
  kernel: [272, 58, 82, 40, 46],
  jit: [135, 44, 72, 34, 31],
  runnable: [178, 34, 76, 30, 29],
  waiting: [212, 74, 81, 44, 37],
  unknown: [220, 8, 80, 7, 33],
  group: [220, 14, 90, 12, 23],
  match: [326, 92, 70, 76, 48],
  more: [5, 88, 68, 62, 44],
  less: [212, 86, 69, 64, 42],
  maybeMore: [8, 62, 90, 22, 27],
  maybeLess: [212, 58, 90, 26, 26],
};

function isDark() {
  return document.documentElement.dataset.theme === 'dark';
}

/** @param {string} name of a CSS variable */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * From -1 to 1, the same for the same text.
 * @param {string} text
 */
function jitter(text) {
  let hash = 0;
  for (let i = 0; i < Math.min(text.length, 60); i++) {
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  }
  return hash / 2 ** 31;
}

/**
 * @param {string} paint
 * @param {ProfileFunction} [fn]
 */
function colourOf(paint, fn) {
  const [hue, ...tones] = PAINTS[paint];
  const [saturation, lightness] = tones.slice(isDark() ? 2 : 0);
  const turn = fn && paint === 'native' ? 6 * jitter(fn.module) + 2 * jitter(fn.name) : 0;
  return `hsl(${hue + turn}, ${saturation}%, ${lightness + (fn ? 3 * jitter(fn.name) : 0)}%)`;
}
