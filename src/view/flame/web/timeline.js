'use strict';
// A row for each thread, which shows when it ran. A range dragged on it filters the whole page.

/**
 * @param {Float64Array[]} layers
 * @param {number} at
 */
function barHeight(layers, at) {
  return layers.reduce((sum, layer) => sum + layer[at], 0);
}

class Timeline {
  /** @param {Page} page */
  constructor(page) {
    const {tracks, ticks} = page.profile;
    this.page = page;
    this.lanes = byId('lanes');
    this.trackHeight = tracks.length > 3 ? 19 : tracks.length > 1 ? 26 : 40;
    /** For each track and tick, the weights in user code, in the kernel, runnable and waiting. */
    this.layers = tracks.map(() => [0, 1, 2, 3].map(() => new Float64Array(ticks)));
    this.gather();
    byId('timeline').hidden = false;
    byId('timeline').style.setProperty('--track-height', `${this.trackHeight}px`);
    this.listTracks();
    onDrag(this.lanes, (press, now, ended) => this.drag(press, now, ended));
    this.lanes.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.draw()).observe(this.lanes);
  }

  gather() {
    const {entries, tick, ticks} = this.page.profile;
    for (let i = 0; i < entries.count; i++) {
      const layers = this.layers[entries.track[i]];
      const layer = layers[entries.state[i] ? entries.state[i] + 1 : 0];
      let [at, left] = [entries.tick[i], entries.weight[i] - entries.system[i]];
      layers[1][at] += entries.system[i];
      let room = entries.offset[i] ? tick - entries.offset[i] + 1 : left;
      for (; left > 0 && at < ticks; left -= room, room = tick) layer[at++] += Math.min(left, room);
    }
  }

  listTracks() {
    const tracks = this.page.profile.tracks;
    const sum = (/** @type {Float64Array} */ layer) => layer.reduce((a, b) => a + b, 0);
    const running = this.layers.map((layers) => sum(layers[0]) + sum(layers[1]));
    const all = sum(Float64Array.from(running));
    const threads = tracks.reduce((count, track) => count + (track.others || 1), 0);
    byId('threads-caption').textContent = `${counted(threads, 'thread')} · drag a range`;
    byId('track-names').replaceChildren(...tracks.map((track, id) => {
      const name = track.others ? `${formatCount(track.others)} others` : track.name || '[unnamed]';
      const share = formatPercent(percentOf(running[id], all));
      const button = element('button', '', element('b', '', name),
        element('span', 'faint', track.others ? '' : String(track.tid)),
        element('span', 'faint share', share));
      const whose = track.others ? '' : `${name} of ${track.process} (${track.pid}): `;
      button.title = `${whose}${share} of what ran`;
      button.onclick = (event) => this.toggle(id, event.ctrlKey || event.metaKey || event.shiftKey);
      return button;
    }));
  }

  /**
   * @param {number} id
   * @param {boolean} keepsOthers
   */
  toggle(id, keepsOthers) {
    const chosen = this.page.settings.tracks;
    const others = chosen.filter((other) => other !== id);
    const isUndone = chosen.includes(id) && (keepsOthers || !others.length);
    this.page.change({tracks: isUndone ? others : keepsOthers ? [...others, id] : [id]});
  }

  /** A bar takes in enough ticks that a busy thread has several samples in each. */
  bars(/** @type {number} */ width) {
    const {tick, ticks, event} = this.page.profile;
    const period = event.unit === 'nanoseconds' ? event.period : 0;
    const step = Math.ceil(Math.max(4 * ticks / width, Math.min(12 * period / tick, ticks / 20)));
    const count = Math.ceil(ticks / step);
    const bars = this.layers.map((layers) => layers.map((layer) => {
      const sums = new Float64Array(count);
      layer.forEach((weight, at) => sums[Math.floor(at / step)] += weight);
      return sums;
    }));
    let highest = 0;
    for (const layers of bars) {
      for (let at = 0; at < count; at++) highest = Math.max(highest, barHeight(layers, at));
    }
    return {bars, step, full: period ? Math.min(step * tick, highest) : highest};
  }

  draw() {
    const width = this.lanes.clientWidth;
    if (!width) return;
    const {bars, step, full} = this.bars(width);
    const context = freshContext('activity', width, bars.length * this.trackHeight);
    const barWidth = width * step / this.page.profile.ticks;
    const colours = ['native', 'kernel', 'runnable', 'waiting'].map((paint) => colourOf(paint));
    const chosen = this.page.settings.tracks;
    bars.forEach((layers, id) => {
      context.globalAlpha = !chosen.length || chosen.includes(id) ? 1 : 0.3;
      for (let at = 0; at < layers[0].length; at++) {
        const left = Math.round(at * barWidth);
        const most = Math.max(full, barHeight(layers, at));
        let bottom = (id + 1) * this.trackHeight - 1;
        layers.forEach((layer, kind) => {
          const height = layer[at] / most * (this.trackHeight - 3);
          context.fillStyle = colours[kind];
          context.fillRect(left, bottom -= height, Math.round((at + 1) * barWidth) - left, height);
        });
      }
    });
    this.drawAxis(width);
  }

  /** @param {number} width */
  drawAxis(width) {
    const duration = this.page.profile.tick * this.page.profile.ticks;
    const least = duration * 80 / width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    const marks = [];
    for (let time = 0; time < duration - step / 2; time += step) {
      const mark = element('span', '', `${formatSeconds(time)} s`);
      mark.style.left = `${percentOf(time, duration)}%`;
      marks.push(mark);
    }
    byId('axis').replaceChildren(...marks);
  }

  show() {
    const {range, tracks} = this.page.settings;
    [...byId('track-names').children].forEach((button, id) => {
      button.setAttribute('aria-pressed', String(tracks.includes(id)));
    });
    this.markRange(range);
    this.draw();
  }

  /** @param {number[]} range */
  markRange([from, to]) {
    const mark = byId('range');
    mark.hidden = !(to > from);
    mark.style.left = `${percentOf(from, this.page.profile.ticks)}%`;
    mark.style.width = `${percentOf(to - from, this.page.profile.ticks)}%`;
  }

  /**
   * A press without a drag takes the range away.
   * @param {PointerEvent} press
   * @param {PointerEvent} now
   * @param {boolean} ended
   */
  drag(press, now, ended) {
    const ticks = this.page.profile.ticks;
    const bounds = this.lanes.getBoundingClientRect();
    const [from, to] = [press.clientX, now.clientX].sort((a, b) => a - b)
      .map((x) => clamp(Math.round((x - bounds.left) / bounds.width * ticks), 0, ticks));
    const range = Math.abs(now.clientX - press.clientX) > 2 && to > from ? [from, to] : [];
    if (ended) this.page.change({range});
    else this.markRange(range);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const ticks = this.page.profile.ticks;
    const direction = Number(event.key === 'ArrowRight') - Number(event.key === 'ArrowLeft');
    if (!direction || event.altKey) return;
    event.preventDefault();
    const step = Math.ceil(ticks / 20);
    const [from, to] = this.page.settings.range;
    const shift = clamp(direction * step, -from, ticks - to);
    if (!to) this.page.change({range: [0, Math.min(2 * step, ticks)]});
    else if (!event.shiftKey) this.page.change({range: [from + shift, to + shift]});
    else this.page.change({range: [from, clamp(to + direction * step, from + 1, ticks)]});
  }
}
