'use strict';
// Small helpers for the document. Text only ever enters it as text nodes.

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Content} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  const made = element('span', 'swatch');
  made.style.background = colour;
  return made;
}

/**
 * Shows a row of buttons of which one is pressed.
 * @template T
 * @param {string} id
 * @param {[string, T][]} choices
 * @param {T} current
 * @param {(value: T) => void} choose
 */
function showChoice(id, choices, current, choose) {
  const group = byId(id);
  group.hidden = false;
  choices.forEach(([label, value], i) => {
    if (!group.children[i]) {
      group.appendChild(element('button', '', label)).onclick = () => choose(value);
    }
    group.children[i].setAttribute('aria-pressed', String(value === current));
  });
}

/**
 * Sizes and clears a canvas, and gives a context that draws in CSS pixels.
 * @param {string} id
 * @param {number} width
 * @param {number} height
 */
function freshContext(id, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Follows a press of the main button until it ends, wherever the pointer goes.
 * @param {HTMLElement} target
 * @param {(press: PointerEvent, now: PointerEvent, ended: boolean) => void} follow
 */
function onDrag(target, follow) {
  /** @type {PointerEvent | null} */
  let press = null;
  target.onpointerdown = (event) => {
    if (event.button) return;
    press = event;
    target.setPointerCapture(event.pointerId);
  };
  target.onpointermove = (event) => press && follow(press, event, false);
  target.onpointerup = (event) => press && follow(press, event, true);
  target.addEventListener('lostpointercapture', () => {
    press = null;
  });
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}
