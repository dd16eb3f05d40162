'use strict';
// What the page's filters keep, as running sums over the leaves. The leaves under a node are
// neighbours, so the cost of any node is one subtraction.

class Sums {
  /**
   * @param {Profile} profile
   * @param {Settings} settings
   * @param {Set<number>} flagged in a comparison, the functions that changed beyond doubt
   */
  constructor(profile, settings, flagged) {
    this.profile = profile;
    this.widths = settings.widths;
    this.running = new Float64Array((profile.leaves.length + 1) * PARTS);
    if (profile.comparison) this.addSides(profile.comparison.divisors, flagged);
    else this.addKept(settings);
    for (let at = PARTS; at < this.running.length; at++) {
      this.running[at] += this.running[at - PARTS];
    }
    /** @type {Cost} */
    this.all = costAt(this.running, profile.leaves.length);
    /** @type {Evidence} */
    this.base = isFiltered(settings) || !profile.base ? this.all : profile.base;
  }

  /** @param {Settings} settings */
  addKept({range, tracks, states}) {
    const {entries, firstLeaf, tick, ticks} = this.profile;
    const [from, to] = range.length ? range : [0, ticks];
    const keepsTrack = this.profile.tracks.map((_, id) => !tracks.length || tracks.includes(id));
    const keepsState = STATES.map((_, id) => !states.length || states.includes(id));
    const running = this.running;
    for (let i = 0; i < entries.count && entries.tick[i] < to; i++) {
      if (!keepsTrack[entries.track[i]] || !keepsState[entries.state[i]]) continue;
      const whole = entries.weight[i];
      let weight = entries.tick[i] < from ? 0 : whole;
      if (entries.offset[i]) {
        const start = entries.tick[i] * tick + entries.offset[i] - 1;
        weight = Math.min(start + whole, to * tick) - Math.max(start, from * tick);
      }
      if (weight <= 0) continue;
      const at = (firstLeaf[entries.node[i]] + 1) * PARTS;
      const part = weight / whole;
      running[at + WEIGHT] += weight;
      running[at + SAMPLED] += Math.round(entries.sampled[i] * part);
      running[at + VARIANCE] += entries.variance[i] * part * part;
      running[at + OBSERVATIONS] += entries.observations[i];
      running[at + SYSTEM] += Math.round(entries.system[i] * part);
      if (entries.state[i]) running[at + (entries.state[i] === 1 ? RUNNABLE : WAITING)] += weight;
    }
  }

  /**
   * @param {number[]} divisors
   * @param {Set<number>} flagged
   */
  addSides(divisors, flagged) {
    const {entries, firstLeaf, nodes} = this.profile;
    for (let i = 0; i < entries.count; i++) {
      const at = (firstLeaf[entries.node[i]] + 1) * PARTS;
      const isAfter = entries.track[i];
      const weight = entries.weight[i] / divisors[isAfter];
      this.running[at + (isAfter ? WEIGHT : BEFORE)] += weight;
      this.running[at + VARIANCE] += entries.variance[i] / divisors[isAfter] ** 2;
      if (flagged.has(nodes.fn[entries.node[i]])) {
        this.running[at + FLAGGED] += isAfter ? weight : -weight;
      }
    }
  }

  /**
   * How wide the leaves from `from` up to `to` are drawn.
   * @param {number} from
   * @param {number} to
   */
  size(from, to) {
    const running = this.running;
    const after = running[to * PARTS + WEIGHT] - running[from * PARTS + WEIGHT];
    const before = running[to * PARTS + BEFORE] - running[from * PARTS + BEFORE];
    return this.widths === 'both' ? before + after : this.widths === 'after' ? after : before;
  }

  /**
   * Adds the cost of those leaves to one of `costs`.
   * @param {Float64Array} costs
   * @param {number} index
   * @param {number} from
   * @param {number} to
   */
  add(costs, index, from, to) {
    for (let part = 0; part < PARTS; part++) {
      costs[index * PARTS + part] +=
        this.running[to * PARTS + part] - this.running[from * PARTS + part];
    }
  }

  /**
   * Self and total costs by group. A sample counts once, however often its stack has the group.
   * @param {number} count of groups
   * @param {(node: number) => number} groupOf -1 for none
   * @param {number[]} [some] the nodes to look at, in rising order; all by default
   */
  tally(count, groupOf, some) {
    const {nodes, firstLeaf} = this.profile;
    const self = new Float64Array(count * PARTS);
    const total = new Float64Array(count * PARTS);
    const countedUntil = new Uint32Array(count);
    for (let i = 0; i < (some ? some.length : nodes.count - 1); i++) {
      const node = some ? some[i] : i + 1;
      const group = groupOf(node);
      if (group < 0) continue;
      const from = firstLeaf[node];
      if (firstLeaf[node + 1] > from) this.add(self, group, from, from + 1);
      if (node < countedUntil[group]) continue;
      countedUntil[group] = nodes.end[node];
      this.add(total, group, from, firstLeaf[nodes.end[node]]);
    }
    return {self, total};
  }

  /**
   * The same for a few nodes, whose groups are any numbers; the largest total comes first.
   * @param {number[]} some in rising order
   * @param {(node: number) => number} groupOf
   */
  tallySome(some, groupOf) {
    const groups = [...new Set(some.map(groupOf))];
    const indexes = new Map(groups.map((group, index) => [group, index]));
    const indexOf = (/** @type {number} */ node) => indexes.get(groupOf(node)) || 0;
    const {self, total} = this.tally(groups.length, indexOf, some);
    const size = (/** @type {{total: Cost}} */ row) => row.total.weight + row.total.before;
    return groups.map((group, i) => ({group, self: costAt(self, i), total: costAt(total, i)}))
      .filter(size).sort((a, b) => size(b) - size(a));
  }

  /**
   * The number of samples that outputs show: one that stands for n periods counts n.
   * @param {Cost} cost
   */
  samples(cost) {
    const period = this.profile.event.period;
    return period ? cost.weight / period : cost.observations;
  }
}
