'use strict';
// Numbers as people read them, spelled as in view/number.c.

const WHOLE_NUMBERS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} count */
function formatCount(count) {
  return WHOLE_NUMBERS.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
}

/**
 * Three digits.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function formatScaled(value, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && value >= 999.5; unit++) value /= step;
  if (!unit || value >= 99.95) return formatCount(value) + units[unit];
  return value.toFixed(value >= 9.995 ? 1 : 2) + units[unit];
}

/**
 * @param {number} amount
 * @param {string} unit
 */
function formatAmount(amount, unit) {
  if (unit === 'percent') return formatPercent(amount);
  if (amount && unit === 'nanoseconds') {
    return formatScaled(amount, 1000, [' ns', ' µs', ' ms', ' s']);
  }
  if (unit === 'bytes') return formatScaled(amount, 1024, [' B', ' KB', ' MB', ' GB', ' TB']);
  return amount < 1e6 ? formatCount(amount) :
    formatScaled(amount, 1000, ['', ' k', ' M', ' G', ' T']);
}

/**
 * @param {number} amount
 * @param {string} unit
 */
function formatChange(amount, unit) {
  return (amount > 0 ? '+' : amount < 0 ? '−' : '') + formatAmount(Math.abs(amount), unit);
}

/** @param {number} percent */
function formatPercent(percent) {
  if (percent > 0 && percent < 0.05) return '<0.1%';
  return percent >= 99.95 && percent < 100 ? '>99.9%' : `${percent.toFixed(1)}%`;
}

/** @param {Share} share */
function formatMargin(share) {
  const margin = Math.max(share.high - share.percent, share.percent - share.low);
  return margin > 0 ? `±${Math.max(margin, 0.1).toFixed(margin < 9.95 ? 1 : 0)}` : '';
}

/** @param {Share} share */
function formatShare(share) {
  return `${formatPercent(share.percent)} ${formatMargin(share)}`.trim();
}

/** @param {number} nanoseconds */
function formatSeconds(nanoseconds) {
  return (nanoseconds / 1e9).toFixed(9).replace(/\.?0+$/, '');
}

/** @param {{name: string, qualifier?: string, doubtful?: boolean}} fn */
function formatName(fn) {
  return fn.name + (fn.qualifier ? ` (${fn.qualifier})` : '') + (fn.doubtful ? ' [doubtful]' : '');
}
