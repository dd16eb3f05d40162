'use strict';
// The boxes of the graph. A frame finds its children only when it is wide enough to be drawn, so
// the work follows the screen, not the profile.

class Frame {
  /**
   * @param {Sums} sums
   * @param {boolean} inverted
   * @param {Frame | null} parent
   * @param {number} fn -1 at the root
   */
  constructor(sums, inverted, parent, fn) {
    this.sums = sums;
    this.inverted = inverted;
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.size = parent ? 0 : sums.size(0, sums.profile.leaves.length);
    this.inlined = Boolean(parent);
    /** @type {number[]} triples of a node and the range of leaves that it brings here */
    this.members = parent ? [] : [0, 0, sums.profile.leaves.length];
    /** @type {Frame[] | null} */
    this.knownChildren = null;
    /** @type {Cost | null} */
    this.knownCost = null;
  }

  /** @param {(node: number, from: number, to: number) => void} visit */
  visitNextMembers(visit) {
    const {nodes, firstLeaf, leaves} = this.sums.profile;
    if (this.inverted && !this.parent) {
      leaves.forEach((node, leaf) => visit(node, leaf, leaf + 1));
      return;
    }
    for (let i = 0; i < this.members.length; i += 3) {
      const node = this.members[i];
      if (!this.inverted) {
        for (let child = node + 1; child < nodes.end[node]; child = nodes.end[child]) {
          visit(child, firstLeaf[child], firstLeaf[nodes.end[child]]);
        }
      } else if (nodes.parent[node]) {
        visit(nodes.parent[node], this.members[i + 1], this.members[i + 2]);
      }
    }
  }

  /** @returns {Frame[]} widest first */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    const nodes = this.sums.profile.nodes;
    /** @type {Map<number, Frame>} */
    const found = new Map();
    this.visitNextMembers((node, from, to) => {
      const fn = nodes.fn[node];
      let child = found.get(fn);
      if (!child) found.set(fn, child = new Frame(this.sums, this.inverted, this, fn));
      child.members.push(node, from, to);
      child.size += this.sums.size(from, to);
      child.inlined = child.inlined && nodes.inlined[node] === 1;
    });
    this.knownChildren = [...found.values()].filter((child) => child.size > 0)
      .sort((a, b) => b.size - a.size || a.fn - b.fn);
    return this.knownChildren;
  }

  /** @param {boolean} selfOnly of the stacks that end at it */
  sum(selfOnly) {
    const costs = new Float64Array(PARTS);
    const firstLeaf = this.sums.profile.firstLeaf;
    const members = this.members;
    for (let i = 0; i < members.length; i += 3) {
      const to = selfOnly ? firstLeaf[members[i] + 1] : members[i + 2];
      this.sums.add(costs, 0, members[i + 1], to);
    }
    return costAt(costs, 0);
  }

  /** @returns {Cost} */
  get cost() {
    return this.knownCost || (this.knownCost = this.sum(false));
  }

  /** The functions from the root to here, by which to find it again under other filters. */
  get path() {
    const path = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) {
      path.push(frame.fn);
    }
    return path.reverse();
  }

  /**
   * The frame at the end of as much of `path` as there is.
   * @param {number[]} path
   */
  follow(path) {
    let frame = /** @type {Frame} */ (this);
    for (const fn of path) {
      const child = frame.children.find((candidate) => candidate.fn === fn);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}
