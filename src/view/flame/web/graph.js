'use strict';
// Draws the flame graph, root at the top, and follows the mouse and the keys in it.

/** @typedef {{frame: Frame, x: number, width: number}} Box */

const ROW_HEIGHT = 18;
const THINNEST = 0.5;
const ROWS_AHEAD = 150;
const HINT = 'Click a frame to zoom. Width is cost; order means nothing. Press ? for the keys.';

class Graph {
  /**
   * @param {Page} page
   * @param {Frame} root
   */
  constructor(page, root) {
    this.page = page;
    this.view = byId('graph');
    this.zoomed = root;
    /** @type {Frame | null} where the keys or the mouse are */
    this.current = null;
    /** @type {Box[][]} */
    this.rows = [];
    const canvas = byId('frames');
    canvas.onmousemove = (event) => this.hover(event);
    canvas.onmouseleave = () => this.point(null);
    canvas.onclick = (event) => this.choose(this.frameAt(event));
    this.view.onkeydown = (event) => this.press(event);
    this.view.onscroll = () => this.scrolled();
    this.view.onfocus = () => this.point(this.current || this.zoomed);
    new ResizeObserver(() => this.show(this.zoomed)).observe(this.view);
  }

  /** @param {Frame} zoomed */
  show(zoomed) {
    const hasMoved = zoomed.depth !== this.zoomed.depth;
    if (zoomed !== this.zoomed) this.current = zoomed.parent && zoomed;
    this.zoomed = zoomed;
    this.layOut();
    if (hasMoved) this.view.scrollTop = (zoomed.depth - 2) * ROW_HEIGHT;
    this.draw();
    this.describe();
  }

  /** The deepest stacks are laid out as scrolling comes near them. */
  layOut() {
    const width = this.view.clientWidth;
    const scale = width / this.zoomed.size;
    const top = Math.max(this.view.scrollTop / ROW_HEIGHT, this.zoomed.depth);
    this.rows = [];
    for (let frame = /** @type {Frame | null} */ (this.zoomed); frame; frame = frame.parent) {
      this.rows.push([{frame, x: 0, width}]);
    }
    this.rows.reverse();
    while (this.rows.length < top + ROWS_AHEAD) {
      /** @type {Box[]} */
      const row = [];
      for (const box of this.rows[this.rows.length - 1]) {
        let x = box.x;
        for (const frame of box.width >= THINNEST ? box.frame.children : []) {
          if (frame.size * scale < THINNEST) break;
          row.push({frame, x, width: frame.size * scale});
          x += frame.size * scale;
        }
      }
      if (!row.length) break;
      this.rows.push(row);
    }
    byId('graph-extent').style.height = `${(this.rows.length + 1) * ROW_HEIGHT}px`;
  }

  scrolled() {
    if (this.view.scrollTop + 2 * this.view.clientHeight > this.view.scrollHeight) this.layOut();
    byId('tooltip').hidden = true;
    this.draw();
  }

  draw() {
    const {clientWidth, clientHeight, scrollTop} = this.view;
    const height = Math.min(clientHeight, (this.rows.length + 1) * ROW_HEIGHT);
    const context = freshContext('frames', clientWidth, height);
    context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = 'middle';
    const ink = themeColour('ink');
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    for (const row of this.rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1)) {
      for (const box of row) {
        const y = Math.round(box.frame.depth * ROW_HEIGHT - scrollTop);
        this.drawBox(context, box, y, ink);
        if (box.frame.depth >= this.zoomed.depth) this.drawThinChildren(context, box, y);
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} y
   * @param {string} ink
   */
  drawBox(context, {frame, x, width}, y, ink) {
    const {figures, matches, profile, settings} = this.page;
    const left = Math.round(x);
    const filled = Math.max(Math.round(x + width) - left - (width > 3 ? 1 : 0), 1);
    const paint = !frame.parent ? 'group' : figures.paintOf(frame);
    const fn = profile.functions[frame.fn];
    const isMatch = matches && matches[frame.fn];
    const opacity = isMatch ? 1 : matches ? 0.5 : frame.depth < this.zoomed.depth ? 0.55 : 1;
    context.globalAlpha = opacity;
    context.fillStyle = colourOf(isMatch ? 'match' : paint, filled > 2 ? fn : undefined);
    context.fillRect(left, y, filled, ROW_HEIGHT - 1);
    if (!isMatch && frame.parent) this.drawStates(context, frame, left + filled, y, filled);
    context.globalAlpha = Math.min(opacity + 0.25, 1);
    context.fillStyle = context.strokeStyle = ink;
    if (filled > 30) this.drawLabel(context, frame, left + 4, y + ROW_HEIGHT / 2, filled - 8);
    if (frame === this.current || (frame.parent && frame.fn === settings.selected)) {
      context.globalAlpha = frame === this.current ? 1 : 0.55;
      context.strokeRect(left + 0.5, y + 0.5, filled - 1, ROW_HEIGHT - 2);
    }
  }

  /**
   * The parts of a frame that were off the CPU have colours of their own.
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   * @param {number} right
   * @param {number} y
   * @param {number} width
   */
  drawStates(context, frame, right, y, width) {
    if (!this.page.figures.hasStates) return;
    for (const state of /** @type {const} */ (['waiting', 'runnable'])) {
      const part = Math.round(width * frame.cost[state] / frame.cost.weight);
      context.fillStyle = colourOf(state, this.page.profile.functions[frame.fn]);
      context.clearRect(right -= part, y, part, ROW_HEIGHT - 1);
      context.fillRect(right, y, part, ROW_HEIGHT - 1);
    }
  }

  /**
   * Frames too thin to draw would otherwise pass for their caller's own time.
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} y
   */
  drawThinChildren(context, {frame, x, width}, y) {
    if (width < 4) return;
    let [wide, thin] = [0, 0];
    for (const child of frame.children) {
      const own = child.size * width / frame.size;
      if (own < THINNEST) thin += own;
      else wide += own;
    }
    context.globalAlpha = 0.45;
    context.fillStyle = colourOf('unknown');
    context.fillRect(x + wide, y + ROW_HEIGHT, thin, ROW_HEIGHT - 1);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  drawLabel(context, frame, x, y, room) {
    let name = this.nameOf(frame).slice(0, 400);
    let used = context.measureText(name).width;
    // Where there is little room, a function's own name says more than its class's.
    if (used > room && room > 50) name = name.replace(/^.*::(?=[^<>()]+$)/, '…');
    for (let kept = name.length; (used = context.measureText(name).width) > room && kept > 1;) {
      kept = Math.min(kept - 1, Math.floor(kept * room / used));
      name = `${name.slice(0, kept)}…`;
    }
    context.fillText(name, x, y);
    if (room - used < 64) return;
    context.globalAlpha *= 0.66;
    context.textAlign = 'right';
    context.fillText(this.page.figures.brief(frame.cost), x + room, y);
    context.textAlign = 'left';
  }

  /** @param {Frame} frame */
  nameOf(frame) {
    if (frame.parent) return formatName(this.page.profile.functions[frame.fn]);
    return frame.size ? 'all' : 'no samples';
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const bounds = byId('graph-extent').getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const row = this.rows[Math.floor((event.clientY - bounds.top) / ROW_HEIGHT)] || [];
    const found = row.find((box) => x >= box.x && x < box.x + box.width);
    return found ? found.frame : null;
  }

  /** @param {Frame} frame */
  factsOf(frame) {
    const fn = this.page.profile.functions[frame.fn];
    const where = fn ? fn.module + (frame.inlined ? ' (inlined)' : '') : '';
    const self = frame.inverted || !frame.parent ? null : frame.sum(true);
    return [
      element('b', '', this.nameOf(frame)),
      ...(where ? [element('span', 'faint', where)] : []),
      ...this.page.figures.facts(frame.cost, self).map((fact) => element('span', '', fact)),
    ];
  }

  describe() {
    byId('status').replaceChildren(...(this.current ? this.factsOf(this.current) : [HINT]));
  }

  /** @param {Frame | null} frame */
  point(frame) {
    if (frame === this.current) return;
    byId('tooltip').hidden = true;
    this.current = frame;
    this.draw();
    this.describe();
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const frame = this.frameAt(event);
    this.point(frame);
    byId('frames').style.cursor = frame ? 'pointer' : '';
    if (!frame) return;
    const tip = byId('tooltip');
    tip.replaceChildren(...this.factsOf(frame));
    tip.hidden = false;
    tip.style.left = '0';
    tip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${clamp(event.clientY + 18, 0, innerHeight - tip.offsetHeight)}px`;
  }

  /** @param {Frame | null} frame */
  choose(frame) {
    byId('tooltip').hidden = true;
    if (frame) this.page.change({zoom: frame.path, selected: frame.fn});
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const from = this.current || this.zoomed;
    const row = (this.rows[from.depth] || []).map((box) => box.frame);
    const below = (this.rows[from.depth + 1] || []).map((box) => box.frame);
    /** @type {Record<string, Frame | null | undefined>} */
    const moves = {
      ArrowUp: from.parent,
      ArrowDown: below.find((frame) => frame.parent === from),
      ArrowLeft: row[row.indexOf(from) - 1],
      ArrowRight: row[row.indexOf(from) + 1],
    };
    if (event.key === 'Enter') this.choose(from);
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    const to = moves[event.key] || from;
    const top = to.depth * ROW_HEIGHT;
    const {scrollTop, clientHeight} = this.view;
    this.view.scrollTop = clamp(scrollTop, top + ROW_HEIGHT - clientHeight, top);
    this.point(to);
  }
}
