'use strict';
// Reads what perch put in the page: a description in JSON, and the columns of columns.c.

/**
 * @typedef {{name: string, module: string, kind: string, qualifier?: string, fullName?: string,
 *   inlined?: boolean, doubtful?: boolean, fold?: boolean}} ProfileFunction
 * @typedef {[fn: number, file?: number, line?: number, source?: string]} Place
 * @typedef {{name: string, process: string, pid: number, tid: number, others: number}} Track
 * @typedef {{name: string, qualifier: string, module: string, before: number, after: number,
 *   low: number, high: number, significant: boolean}} ComparedRow
 *
 * @typedef {object} Comparison
 * @property {boolean} ofShares
 * @property {string} verdict more, less or unsure
 * @property {number[]} divisors from each side's weights to the rows' unit
 * @property {ComparedRow[]} rows
 *
 * @typedef {object} Description
 * @property {string[]} sentences the headline, then the caveats
 * @property {{unit: string, period: number, wall: boolean, userOnly: boolean}} event
 * @property {ProfileFunction[]} functions
 * @property {Place[]} places
 * @property {string[]} files
 * @property {boolean} inverted at first
 * @property {Evidence | null} base what shares are of until the page itself filters
 * @property {number} tick in nanoseconds; 0 if samples have no times
 * @property {number} ticks
 * @property {Track[]} tracks
 * @property {Comparison | null} comparison
 *
 * @typedef {ReturnType<typeof readNodes>} Nodes
 * @typedef {ReturnType<typeof readEntries>} Entries
 * @typedef {Description & {nodes: Nodes, entries: Entries} & ReturnType<typeof findLeaves>} Profile
 */

const STATES = ['running', 'runnable', 'waiting'];
const EXCESS_SCALE = 65536;

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const Inflater = /** @type {new (format: string) => TransformStream} */ (
    Reflect.get(window, 'DecompressionStream'));
  const stream = new Blob([packed]).stream().pipeThrough(new Inflater('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class NumberReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /**
   * @template {Uint32Array | Float64Array} T
   * @param {T} column
   */
  fill(column) {
    for (let i = 0; i < column.length; i++) column[i] = this.next();
    return column;
  }
}

/**
 * All stacks as one tree. A node is followed by all below it, up to its `end`.
 * @param {NumberReader} reader
 * @param {number} count
 * @param {Place[]} places
 */
function readNodes(reader, count, places) {
  const parent = new Uint32Array(count);
  const end = new Uint32Array(count).fill(count);
  for (let node = 1; node < count; node++) {
    let above = node - 1;
    for (let steps = reader.next(); steps; steps--, above = parent[above]) end[above] = node;
    parent[node] = above;
  }
  const place = new Uint32Array(count);
  const fn = new Uint32Array(count);
  const inlined = new Uint8Array(count);
  const functionOfPlace = Uint32Array.from(places, ([id]) => id);
  for (let node = 1; node < count; node++) {
    const code = reader.next();
    place[node] = code >>> 1;
    inlined[node] = code & 1;
    fn[node] = functionOfPlace[place[node]];
  }
  return {count, parent, end, place, fn, inlined};
}

/**
 * Sums of samples, as entries.h describes them.
 * @param {NumberReader} reader
 * @param {number} count
 * @param {number} period
 */
function readEntries(reader, count, period) {
  const [tick, node, track] = [0, 1, 2].map(() => reader.fill(new Uint32Array(count)));
  const [offset, observations, weight, sampled, system, variance] =
    [0, 1, 2, 3, 4, 5].map(() => reader.fill(new Float64Array(count)));
  const state = new Uint8Array(count);
  for (let i = 0; i < count; i++) {
    if (i && !tick[i]) node[i] += node[i - 1];
    if (i) tick[i] += tick[i - 1];
    state[i] = track[i] % STATES.length;
    track[i] /= STATES.length;
    weight[i] = weight[i] ? weight[i] - 1 : period * observations[i];
    sampled[i] = weight[i] - decodePart(sampled[i], weight[i]);
    system[i] = decodePart(system[i], weight[i]);
    variance[i] = sampled[i] ** 2 / (observations[i] || 1) * (1 + variance[i] / EXCESS_SCALE);
  }
  return {count, tick, node, track, state, offset, observations, weight, sampled, system, variance};
}

/**
 * @param {number} code
 * @param {number} whole
 */
function decodePart(code, whole) {
  return code > 1 ? code - 1 : code * whole;
}

/**
 * Numbers the nodes where stacks end. Those under a node run from its `firstLeaf` to its end's.
 * @param {Nodes} nodes
 * @param {Entries} entries
 */
function findLeaves(nodes, entries) {
  const firstLeaf = new Uint32Array(nodes.count + 1);
  for (let i = 0; i < entries.count; i++) firstLeaf[entries.node[i] + 1] = 1;
  /** @type {number[]} */
  const leaves = [];
  for (let node = 0; node < nodes.count; node++) {
    if (firstLeaf[node + 1]) leaves.push(node);
    firstLeaf[node + 1] = leaves.length;
  }
  return {firstLeaf, leaves};
}

/** @returns {Promise<Profile>} */
async function loadProfile() {
  /** @type {Description} */
  const description = {
    inverted: false, base: null, tick: 0, ticks: 1, tracks: [], comparison: null,
    ...JSON.parse(byId('description').textContent || ''),
  };
  const reader = new NumberReader(await inflate(byId('columns').textContent || ''));
  const [nodeCount, entryCount] = [reader.next(), reader.next()];
  const nodes = readNodes(reader, nodeCount, description.places);
  const entries = readEntries(reader, entryCount, description.event.period);
  return {...description, nodes, entries, ...findLeaves(nodes, entries)};
}
