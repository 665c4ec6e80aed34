// Pans and zooms the picture of a DAG. The scale stays as it is from one picture to the next.

/** The scale to begin with, at which the text is 11 pixels high. */
const LEGIBLE_SCALE = 11 / 12;
const MIN_SCALE = 0.02;
const MAX_SCALE = 4;
/** A press that has moved further than this many pixels is a drag, and no click. */
const CLICK_SLACK = 4;

export class Viewport {
  /** @param {HTMLElement} frame */
  constructor(frame) {
    this.frame = frame;
    this.scale = LEGIBLE_SCALE;
    /** Where the picture's origin is, from the top of the frame's middle. */
    this.x = 0;
    this.y = 0;
    this.dragged = 0;
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    frame.addEventListener("pointerdown", () => (this.dragged = 0));
    frame.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      this.dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      this.pan(-event.movementX, -event.movementY);
    });
    frame.addEventListener("click", (event) => {
      if (this.dragged > CLICK_SLACK) event.stopPropagation();
      this.dragged = 0;
    });
    frame.addEventListener("dblclick", () => this.toggleWhole());
  }

  picture() {
    return this.frame.querySelector("svg");
  }

  draw() {
    const svg = this.picture();
    if (!svg) return;
    const { width, height } = svg.viewBox.baseVal;
    svg.style.width = `${width * this.scale}px`;
    svg.style.height = `${height * this.scale}px`;
    svg.style.translate = `calc(${this.x}px - 50%) ${this.y}px`;
  }

  /** Shows the top of the picture, and its first node. */
  home() {
    this.x = 0;
    this.y = 0;
    this.draw();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.x -= x;
    this.y -= y;
    this.draw();
  }

  /**
   * Zooms about a point of the window, or else about the middle of the frame.
   * @param {number} factor
   * @param {{ x: number, y: number }} [about]
   */
  zoom(factor, about) {
    const frame = this.frame.getBoundingClientRect();
    const x = about ? about.x - frame.left - frame.width / 2 : 0;
    const y = about ? about.y - frame.top : frame.height / 2;
    const scale = Math.max(MIN_SCALE, Math.min(this.scale * factor, MAX_SCALE));
    this.x = x + ((this.x - x) * scale) / this.scale;
    this.y = y + ((this.y - y) * scale) / this.scale;
    this.scale = scale;
    this.draw();
  }

  /** Shows the whole picture or, if that is shown, goes back to a legible size. */
  toggleWhole() {
    const box = this.picture()?.viewBox.baseVal;
    if (!box) return;
    const whole = Math.min(this.frame.clientWidth / box.width, this.frame.clientHeight / box.height, LEGIBLE_SCALE);
    this.scale = this.scale === whole ? LEGIBLE_SCALE : whole;
    this.home();
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const factor = Math.exp(-Math.max(-0.4, Math.min(0.4, event.deltaY / 400)));
    this.pan(event.deltaX, 0);
    this.zoom(factor, { x: event.clientX, y: event.clientY });
  }
}
