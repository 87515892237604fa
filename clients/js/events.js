/**
 * @typedef {object} Event
 * @property {string} subject Who acted, such as "user:17".
 * @property {string} verb What they did. It names the schema of `data`.
 * @property {string} object What they did it to.
 * @property {object} [data] Anything JSON can hold. A BigInt is sent as its digits, in a string.
 * @property {string} [id] Random by default. Events with the same ID load once.
 * @property {Date | string} [emitted_at] Now by default.
 * @property {string} [service]
 * @property {string} [process]
 * @property {string | number} [version] Chooses among the verb's schemas.
 */

/**
 * @typedef {object} Options
 * @property {string} url The server, such as "https://millrace.example.org".
 * @property {string} key The source's write key.
 * @property {string} [service] By default the page's host, or the npm package's name.
 * @property {number} [batchSize] The most events in a request: 500.
 * @property {number} [interval] The milliseconds that an event waits for others: 1000.
 * @property {number} [queueBytes] The most that may wait, past which new events are dropped: 16 MiB.
 * @property {(count: number, reason: string) => void} [onDrop] Told of every drop. By default, the console is.
 */

/** @typedef {{line: string, bytes: number, order: number, keptAlive: boolean}} Entry */

const batchBytes = 512 * 1024;
// The collector refuses more, and a page may not be able to read that refusal.
const eventBytes = 4 << 20;
// Browsers refuse more than this in all of a page's unfinished keepalive requests.
const keepaliveBytes = 64 * 1024;
const encoder = new TextEncoder();
const inPage = typeof document !== "undefined";
const node = inPage ? undefined : globalThis.process;

/** Sends events to a Millrace collector in the background. */
export class Client {
  #options;
  #url;
  /** @type {Set<Entry>} Oldest first. An entry stays until it is acknowledged or dropped. */
  #queue = new Set();
  /** @type {Set<{last: number, lost: boolean, finish: (delivered: boolean) => void}>} */
  #flushes = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #stop = new AbortController();
  #bytes = 0;
  #keptAliveBytes = 0;
  #emitted = 0;
  #dropped = 0;
  #failures = 0;
  #problem = "no answer yet";
  #sending = false;
  /** @type {PageTransitionEvent | undefined} Set from pagehide to pageshow, while timers do not run. */
  #departure;
  #closed = false;
  #reporting = false;

  /** @param {Options} options */
  constructor({ url, key, service, batchSize = 500, interval = 1000, queueBytes = 16 << 20, onDrop = warn }) {
    if (!url || !key) throw new TypeError("millrace: give the collector's url and a write key");
    if (!(batchSize >= 1 && interval >= 0 && queueBytes >= 1)) throw new RangeError("millrace: batchSize, interval and queueBytes must be positive");
    service ??= globalThis.location?.host || node?.env?.npm_package_name;
    this.#options = { key, service, batchSize, interval, queueBytes, onDrop };
    this.#url = new URL(url.replace(/\/*(v1\/events\/?)?$/, "/v1/events"), globalThis.location?.href);
    if (inPage) {
      // With no header of our own there is no preflight, which a closing page has no time for.
      this.#url.searchParams.set("key", key);
      const { signal } = this.#stop;
      addEventListener("visibilitychange", () => document.hidden && this.#keepAlive(), { signal });
      addEventListener("pagehide", (event) => this.#leave(event), { signal });
      addEventListener("pageshow", () => (this.#departure = undefined), { signal });
    }
    node?.on?.("beforeExit", this.#drain).on("exit", this.#exit);
  }

  /** How many events have been given up. */
  get dropped() {
    return this.#dropped;
  }

  /**
   * Queues an event. It neither waits nor throws.
   * @param {Event} event
   * @returns {boolean} False if the event was dropped.
   */
  emit(event) {
    if (this.#closed) return this.#report(1, "the client is closed");
    let line;
    try {
      line = serialise(event, this.#options.service);
    } catch (error) {
      return this.#report(1, `the event is not JSON: ${error}`);
    }
    const bytes = encoder.encode(line).length;
    if (bytes > eventBytes) return this.#report(1, "the event is over 4 MiB");
    if (this.#bytes + bytes > this.#options.queueBytes) return this.#report(1, `the queue is full (${this.#problem})`);
    const entry = { line, bytes, order: ++this.#emitted, keptAlive: false };
    this.#queue.add(entry);
    this.#bytes += bytes;
    if (this.#departure) this.#leave(this.#departure);
    else this.#schedule();
    return this.#queue.has(entry);
  }

  /**
   * Sends what is queued. After a timeout the client keeps trying.
   * @param {number} [timeout] In milliseconds.
   * @returns {Promise<boolean>} Whether all of it was acknowledged.
   */
  flush(timeout = 10_000) {
    if (this.#queue.size === 0) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (/** @type {boolean} */ delivered) => {
        clearTimeout(timer);
        this.#flushes.delete(flush);
        resolve(delivered);
      };
      const flush = { last: this.#emitted, lost: false, finish };
      const timer = setTimeout(finish, Math.min(timeout, 2 ** 31 - 1), false);
      this.#flushes.add(flush);
      this.#schedule();
    });
  }

  /**
   * Flushes, drops what is left, and stops.
   * @param {number} [timeout] In milliseconds.
   * @returns {Promise<boolean>} Whether all that was queued was acknowledged.
   */
  async close(timeout) {
    this.#closed = true;
    const delivered = await this.flush(timeout);
    this.#remove([...this.#queue], `the client closed first (${this.#problem})`);
    this.#stop.abort();
    clearTimeout(this.#timer);
    node?.off?.("beforeExit", this.#drain).off("exit", this.#exit);
    return delivered;
  }

  #exit = () => this.#remove([...this.#queue], `the process ended first (${this.#problem})`);

  #drain = async () => {
    if (!(await this.flush())) this.#exit();
  };

  #schedule() {
    if (this.#sending || this.#queue.size === 0) return;
    const due = this.#flushes.size > 0 || this.#queue.size >= this.#options.batchSize || this.#bytes >= batchBytes;
    // After a failure nothing cuts the wait short.
    if (due && this.#failures === 0) this.#send();
    else if (this.#timer === undefined) this.#sendAfter(this.#options.interval);
  }

  /** @param {number} delay */
  #sendAfter(delay) {
    this.#timer = setTimeout(() => this.#send(), delay);
    this.#timer.unref?.();
  }

  async #send() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = take(this.#queue, this.#options.batchSize, batchBytes);
    if (batch.length === 0) return;
    this.#sending = true;
    const wait = await this.#post(batch, false);
    this.#sending = false;
    this.#failures = wait === undefined ? 0 : this.#failures + 1;
    if (wait === undefined) this.#schedule();
    else this.#sendAfter(Math.max(wait, Math.min(30_000, 125 * 2 ** this.#failures) * (0.5 + Math.random() / 2)));
  }

  /**
   * @param {Entry[]} batch
   * @param {boolean} keepalive
   * @returns {Promise<number | undefined>} The least wait before another try, if one is needed.
   */
  async #post(batch, keepalive) {
    let response;
    try {
      response = await fetch(this.#url, {
        method: "POST",
        headers: inPage ? {} : { Authorization: `Bearer ${this.#options.key}`, "Content-Type": "application/x-ndjson" },
        body: batch.map((entry) => entry.line).join(""),
        credentials: "omit",
        keepalive,
        signal: AbortSignal.any([this.#stop.signal, AbortSignal.timeout(30_000)]),
      });
      await response.arrayBuffer();
    } catch {
      // The error's own text may quote the key.
      this.#problem = `${this.#url.origin} cannot be reached${inPage ? ", or does not allow this key and origin" : ""}`;
      return 0;
    }
    const { status } = response;
    const problem = `the collector answered ${status}`;
    if ([400, 401, 403, 404, 405, 421].includes(status) && problem !== this.#problem) console.warn(`millrace: ${problem}: check the url and the key`);
    this.#problem = problem;
    // Only 202 says that the events are safe: a proxy's sign-in page answers 200.
    if (status === 202) this.#remove(batch);
    else if (status === 413 && batch.length > 1) {
      const half = batch.length >> 1;
      return (await this.#post(batch.slice(0, half), keepalive)) ?? this.#post(batch.slice(half), keepalive);
    } else if (status === 413) this.#remove(batch, problem);
    else return retryAfter(response);
    return undefined;
  }

  /** Sends what fits in a request that outlives the page, even what an ordinary one is still carrying. */
  async #keepAlive() {
    let room = keepaliveBytes - this.#keptAliveBytes;
    const batch = [];
    for (const entry of this.#queue) {
      if (entry.keptAlive || entry.bytes > room) continue;
      entry.keptAlive = true;
      room -= entry.bytes;
      batch.push(entry);
    }
    if (batch.length === 0) return;
    const bytes = keepaliveBytes - this.#keptAliveBytes - room;
    this.#keptAliveBytes += bytes;
    await this.#post(batch, true);
    this.#keptAliveBytes -= bytes;
    for (const entry of batch) entry.keptAlive = false;
  }

  /** @param {PageTransitionEvent} departure It is persisted if the browser keeps the page for its Back button. */
  #leave(departure) {
    this.#departure = departure;
    this.#keepAlive();
    if (!departure.persisted) this.#remove([...this.#queue].filter((entry) => !entry.keptAlive), "the page closed with over 64 KiB to send");
  }

  /**
   * @param {Entry[]} entries
   * @param {string} [reason] Why they are dropped, unless they were acknowledged.
   */
  #remove(entries, reason) {
    const removed = entries.filter((entry) => this.#queue.delete(entry));
    if (removed.length === 0) return;
    for (const entry of removed) this.#bytes -= entry.bytes;
    const [oldest] = this.#queue;
    for (const flush of this.#flushes) {
      flush.lost ||= reason !== undefined && removed[0].order <= flush.last;
      if (!oldest || oldest.order > flush.last) flush.finish(!flush.lost);
    }
    if (reason) this.#report(removed.length, reason);
  }

  /**
   * @param {number} count
   * @param {string} reason
   */
  #report(count, reason) {
    this.#dropped += count;
    if (this.#reporting) return false; // onDrop has emitted into a full queue.
    this.#reporting = true;
    try {
      this.#options.onDrop(count, reason);
    } catch (error) {
      warn(count, `${reason}, and onDrop threw ${error}`);
    }
    this.#reporting = false;
    return false;
  }
}

/**
 * @param {Event} event
 * @param {string | undefined} service
 */
function serialise(event, service) {
  const filled = {
    ...event,
    // crypto.randomUUID is missing from pages served over plain HTTP.
    id: event.id ?? Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join(""),
    emitted_at: event.emitted_at ?? new Date(),
    service: event.service ?? service,
  };
  return `${JSON.stringify(filled, (_, value) => (typeof value === "bigint" ? String(value) : value))}\n`;
}

/**
 * The oldest entries that fit. One that is too large by itself goes alone.
 * @param {Iterable<Entry>} entries
 * @param {number} count
 * @param {number} bytes
 */
function take(entries, count, bytes) {
  const batch = [];
  for (const entry of entries) {
    bytes -= entry.bytes;
    if (batch.length >= count || (bytes < 0 && batch.length > 0)) break;
    batch.push(entry);
  }
  return batch;
}

/**
 * Retry-After in milliseconds, up to five minutes. It is given in seconds or as a date.
 * @param {Response} response
 */
function retryAfter(response) {
  const value = response.headers.get("Retry-After") ?? "0";
  return Math.min(300_000, (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0);
}

/**
 * @param {number} count
 * @param {string} reason
 */
function warn(count, reason) {
  console.warn(`millrace: dropped ${count} ${count === 1 ? "event" : "events"}: ${reason}`);
}
