// @ts-check
// A client for `omnia host`, for browsers and Node 18 or later. It has no dependencies.
// Its types are JSDoc, which editors read as they are, and TypeScript with `allowJs`.

/**
 * @typedef {object} View What she has to go on, in her own names for things.
 * @property {string} text
 * @property {string} name
 * @property {string | null} place
 * @property {string | null} when
 * @property {string[]} present
 * @property {string[]} things
 * @property {string[]} carried
 * @property {string[]} exits
 */
/** @typedef {{label: string, text: string | null, outcome: "won" | "lost" | null, tick: number}} Ending */
/**
 * @typedef {object} Scene
 * @property {View} view
 * @property {string[]} news
 * @property {boolean} can_act
 * @property {number} tick
 * @property {string | null} premise
 * @property {string[]} goals
 * @property {Ending | null} ending
 * @property {number} played How many turns of hers stand.
 * @property {boolean} is_waiting
 * @property {boolean} unanswered
 * @property {boolean} may_undo
 */
/** @typedef {{number: number, prose: string, at: number}} Turn Her own, with how many of `news` come before it. */
/** @typedef {{verb: string, text: string, handle: string}} Move */
/** @typedef {{event: "news", id: string, news: string[], turns: Turn[], restarts: boolean, can_act: boolean, ending: Ending | null}} News */
/** @typedef {{event: "sentence", speaker: string, text: string}} Sentence */
/** @typedef {{id: string, bytes: number, written_at: string}} Listed */
/** @typedef {Record<string, string>} Tokens Each player's token, by her id. */
/** @typedef {{holder: string, id: string, text: string}} Had */
/** @typedef {{change: string, kind: string, id: string, claim: string | null, was: string | null, fields: string[]}} Change */
/** @typedef {{changes: Change[], gains: Had[], losses: Had[], notes: string[], before: number}} Upgraded */

// The host sends a beat every 15 seconds, so a line that is silent for this long has dropped.
const SILENCE_MS = 45_000;

/** A refusal by the host. `retryAfter` is in seconds, and comes with the status 429. */
export class OmniaError extends Error {
  /** @param {number} status @param {string} code @param {string} message @param {number} retryAfter */
  constructor(status, code, message, retryAfter = 0) {
    super(message);
    this.name = "OmniaError";
    this.status = status;
    this.code = code;
    this.retryAfter = retryAfter;
  }
}

/** @param {string} url @param {string} token @param {RequestInit & {headers?: Record<string, string>}} [options] */
async function send(url, token, options = {}) {
  const response = await fetch(url, { ...options, headers: { ...options.headers, Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const { error } = await response.json().catch(() => ({}));
  const wait = Number(response.headers.get("Retry-After")) || 0;
  throw new OmniaError(response.status, error?.code ?? "proxy", error?.message ?? response.statusText, wait);
}

/** @param {string} url @param {string} token @param {string} method @param {object} [fields] @param {AbortSignal} [signal] */
async function ask(url, token, method, fields, signal) {
  return (await send(url, token, { method, body: fields && JSON.stringify(fields), signal })).json();
}

/** @param {string} url @param {string} id */
function saveAt(url, id) {
  // A URL would lose these before the host could refuse them.
  if (/^\.*$/.test(id)) throw new OmniaError(400, "invalid", "a save's id starts with a letter or a digit.");
  return `${url.replace(/\/+$/, "")}/v1/saves/${encodeURIComponent(id)}`;
}

/** One player's seat in one save. This is all that a game on her device should have. */
export class Seat {
  #url;
  #token;

  /** @param {string} url The host's. @param {string} save @param {string} token The seat's. */
  constructor(url, save, token) {
    this.#url = saveAt(url, save);
    this.#token = token;
  }

  /**
   * Any route that a seat may use.
   * @param {string} op
   * @param {object} [fields]
   * @param {AbortSignal} [signal]
   */
  call(op, fields = {}, signal) {
    return ask(`${this.#url}/${op}`, this.#token, "POST", fields, signal);
  }

  /** @returns {Promise<Scene>} */
  view() {
    return this.call("view");
  }

  /**
   * Her turn in her own words, and the answers to it.
   * @param {string} prose
   * @param {AbortSignal} [signal]
   * @returns {Promise<Scene>}
   */
  play(prose, signal) {
    return this.call("play", { prose }, signal);
  }

  /** @returns {Promise<Move[]>} */
  async moves() {
    return (await this.call("moves")).moves;
  }

  /** @param {Move} move @returns {Promise<Scene>} */
  move(move) {
    return this.call("move", { handle: move.handle });
  }

  /**
   * Her news as it comes, from the start of play or from the `id` of an earlier one. It connects again after a drop.
   * It ends when the signal is aborted, and throws once her token no longer opens the seat.
   * `onLine` is told whether the line is up, each time that is found out.
   * @param {{after?: string, signal?: AbortSignal, onLine?: (isUp: boolean) => void}} options
   * @returns {AsyncGenerator<News | Sentence, void, void>}
   */
  async *events({ after, signal, onLine } = {}) {
    for (let failures = 0; !signal?.aborted; failures++) {
      let wait = Math.min(0.25 * 2 ** failures, 15);
      try {
        /** @type {Record<string, string>} */
        const headers = after ? { "Last-Event-ID": after } : {};
        const response = await send(`${this.#url}/events`, this.#token, { headers, signal });
        onLine?.(true);
        for await (const event of eventsOf(response)) {
          after = event.id ?? after;
          [failures, wait] = [0, 0.25];
          yield event;
        }
      } catch (error) {
        if (error instanceof OmniaError && error.status < 500 && error.status !== 429) throw error;
        wait = Math.max(wait, error instanceof OmniaError ? error.retryAfter : 0);
        onLine?.(false);
      }
      await pause(wait, signal);
    }
  }
}

/** @param {Response} response */
async function* eventsOf(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  const hangUp = () => reader.cancel().catch(() => {});
  const read = () => {
    const timer = setTimeout(hangUp, SILENCE_MS);
    return reader.read().finally(() => clearTimeout(timer));
  };
  try {
    for (let text = "", part; !(part = await read()).done; ) {
      const blocks = (text + part.value).split("\n\n");
      text = blocks.pop() ?? "";
      for (const block of blocks) {
        const { data, ...head } = Object.fromEntries([...block.matchAll(/^(\w+): (.*)$/gm)].map((each) => each.slice(1)));
        if (data) yield { ...head, ...JSON.parse(data) };
      }
    }
  } finally {
    hangUp();
  }
}

/** @param {number} seconds @param {AbortSignal} [signal] @returns {Promise<void>} */
function pause(seconds, signal) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, signal?.aborted ? 0 : seconds * 1000);
    signal?.addEventListener("abort", done);
  });
}

/** The host itself. Its token opens every secret, so use this on your own server alone. */
export class Host {
  #url;
  #token;

  /** @param {string} url @param {string} token */
  constructor(url, token) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  /**
   * Any route of a save, as the narrator.
   * @param {string} id
   * @param {string} op
   * @param {object} [fields]
   */
  call(id, op, fields = {}) {
    return ask(`${saveAt(this.#url, id)}/${op}`, this.#token, "POST", fields);
  }

  /**
   * Make a save, if it is not there.
   * @param {string} id
   * @param {string[]} players
   * @returns {Promise<Tokens>}
   */
  async create(id, players) {
    return (await ask(saveAt(this.#url, id), this.#token, "PUT", { players })).seats;
  }

  /** Every save, a page at a time. @returns {AsyncGenerator<Listed, void, void>} */
  async *saves() {
    for (let after = ""; after !== null; ) {
      const page = await ask(`${this.#url}/v1/saves?after=${after}`, this.#token, "GET");
      yield* page.saves;
      after = page.next;
    }
  }

  /** @param {string} id @param {string} to @returns {Promise<Tokens>} */
  async copy(id, to) {
    return (await this.call(id, "copy", { to })).seats;
  }

  /** @param {string} id @returns {Promise<Blob>} */
  async download(id) {
    return (await send(`${saveAt(this.#url, id)}/file`, this.#token)).blob();
  }

  /** @param {string} id @param {Blob | ArrayBuffer} body @returns {Promise<Tokens>} */
  async upload(id, body) {
    return (await (await send(`${saveAt(this.#url, id)}/file`, this.#token, { method: "PUT", body })).json()).seats;
  }

  /** @param {string} id @param {{dryRun?: boolean}} options @returns {Promise<Upgraded>} */
  upgrade(id, { dryRun = false } = {}) {
    return this.call(id, "upgrade", { dry_run: dryRun });
  }

  /** @param {string} id @param {string} agent @returns {Promise<string>} */
  async replaceToken(id, agent) {
    return (await this.call(id, "replace_token", { agent })).seats[agent];
  }

  /** @param {string} id @returns {Promise<void>} */
  async delete(id) {
    await ask(saveAt(this.#url, id), this.#token, "DELETE");
  }
}
