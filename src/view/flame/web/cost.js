'use strict';
// Costs, and the 95% intervals of their shares, by the method of analysis/interval.c.

/**
 * @typedef {{weight: number, sampled: number, variance: number}} Evidence
 * @typedef {ReturnType<typeof costAt>} Cost
 * @typedef {{percent: number, low: number, high: number}} Share
 */

// Many costs lie in one array, each as these parts. In a comparison, WEIGHT is the later side's,
// and FLAGGED the change in the functions that changed beyond doubt.
const [WEIGHT, SAMPLED, VARIANCE, OBSERVATIONS, SYSTEM, RUNNABLE, WAITING, BEFORE, FLAGGED, PARTS] =
  Array(10).keys();

const NORMAL_95 = 1.959963984540054;

/**
 * @param {Float64Array} costs
 * @param {number} index
 */
function costAt(costs, index) {
  const at = index * PARTS;
  return {
    weight: costs[at + WEIGHT],
    sampled: costs[at + SAMPLED],
    variance: costs[at + VARIANCE],
    observations: costs[at + OBSERVATIONS],
    system: costs[at + SYSTEM],
    runnable: costs[at + RUNNABLE],
    waiting: costs[at + WAITING],
    before: costs[at + BEFORE],
    flagged: costs[at + FLAGGED],
  };
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percentOf(part, whole) {
  return whole > 0 ? 100 * part / whole : 0;
}

/**
 * How many samples of equal weight would say as much about the part.
 * @param {Evidence} part
 * @param {Evidence} whole
 * @param {number} fraction
 */
function samplesBehind(part, whole, fraction) {
  const overall = whole.sampled ** 2 / whole.variance;
  const rest = 1 - fraction;
  const spread =
    rest ** 2 * part.variance + fraction ** 2 * Math.max(whole.variance - part.variance, 0);
  if (fraction <= 0 || rest <= 0 || spread <= 0) return overall;
  return Math.min(overall, fraction * rest * whole.sampled ** 2 / spread);
}

/**
 * Wilson's interval for the sampled part; what was measured adds no error.
 * @param {Evidence} part
 * @param {Evidence} whole
 * @returns {Share}
 */
function shareOf(part, whole) {
  const percent = percentOf(part.weight, whole.weight);
  if (!(whole.sampled > 0 && whole.variance > 0) || (part.weight && !part.sampled)) {
    return {percent, low: percent, high: percent};
  }
  const fraction = Math.min(part.sampled / whole.sampled, 1);
  const pull = NORMAL_95 ** 2 / samplesBehind(part, whole, fraction);
  const centre = (fraction + pull / 2) / (1 + pull);
  const reach = Math.sqrt(pull * fraction * (1 - fraction) + pull ** 2 / 4) / (1 + pull);
  const scale = percentOf(whole.sampled, whole.weight);
  return {
    percent,
    low: Math.max(percent - scale * (fraction - Math.max(centre - reach, 0)), 0),
    high: Math.min(percent + scale * (Math.min(centre + reach, 1) - fraction), 100),
  };
}
