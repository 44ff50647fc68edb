// Her seat: how play stands, her news as it comes, and the one request that may be under way.

import { coalesced } from "./coalesced.js";
import { OmniaError, Seat } from "./omnia.mjs";

const LOOK_AGAIN_MS = 1500;
const STOP_GRACE_MS = 3000;

export class Sitting {
  scene = null;
  moves = [];
  isLineUp = true;
  // Why her last request came to nothing.
  problem = null;
  #seat;
  #events = new EventTarget();
  #request = null;
  #timer;

  constructor(save, token) {
    this.save = save;
    this.#seat = new Seat(new URL("..", location.href).href, save, token);
  }

  /** "scene" when play has moved on, "state" when anything has, and "news" and "sentence" from the stream. */
  on(name, listener) {
    this.#events.addEventListener(name, (event) => listener(event.detail));
  }

  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  get isBusy() {
    return Boolean(this.#request || this.scene?.is_waiting);
  }

  notebook() {
    return this.#seat.call("notebook");
  }

  /** It throws once the link no longer opens the seat. */
  async follow() {
    const onLine = (isUp) => {
      this.isLineUp = isUp;
      this.#emit("state");
      if (isUp) this.look();
    };
    for await (const event of this.#seat.events({ onLine })) {
      this.#emit(event.event, event);
      if (event.event === "news") this.look();
    }
  }

  look = coalesced(async () => {
    clearTimeout(this.#timer);
    let wait = null;
    try {
      [this.scene, this.moves] = await Promise.all([this.#seat.view(), this.#seat.moves()]);
      this.#emit("scene");
      // The end of a round that was begun before a reload may bring no news.
      if (this.scene.is_waiting) wait = LOOK_AGAIN_MS;
    } catch (error) {
      if (error.status !== 401) wait = Math.max(LOOK_AGAIN_MS, 1000 * (error.retryAfter ?? 0));
    }
    if (wait) this.#timer = setTimeout(this.look, wait);
    this.#emit("state");
  });

  /** Gives whether it was done. With `after`, one that was done unbeknown to her is not done twice. */
  async act(op, fields = {}) {
    if (this.isBusy) return false;
    [this.#request, this.problem] = [new AbortController(), null];
    this.#emit("state");
    const after = this.scene.played;
    try {
      await this.#seat.call(op, { after, ...fields }, this.#request.signal);
    } catch (error) {
      this.problem = error instanceof OmniaError && error.code !== "proxy" ? error : { code: "offline", after };
    }
    await this.look();
    this.#request = null;
    this.#emit("state");
    return !this.problem;
  }

  /** On a dead line the host never hears of it, so she is let go in any case. */
  async stop() {
    const request = this.#request;
    setTimeout(() => request?.abort(), STOP_GRACE_MS);
    await this.#seat.call("stop").catch(() => {});
    this.look();
  }
}
