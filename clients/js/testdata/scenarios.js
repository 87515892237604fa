// Run by node_test.go. Arguments: the scenario, the server and the write key.
import assert from "node:assert/strict";
import { Client } from "../events.js";

const [scenario, url, key] = process.argv.slice(2);
const never = 3_600_000;
/** @type {string[]} */
const drops = [];

/** @param {Partial<import("../events.js").Options>} [options] */
function connect(options) {
  return new Client({ url, key, service: "shop", interval: never, onDrop: (count, reason) => drops.push(`${count} ${reason}`), ...options });
}

/**
 * @param {Client} client
 * @param {number} count
 */
function emit(client, count) {
  for (let n = 0; n < count; n++) client.emit({ subject: "user:1", verb: "paid", object: `invoice:${n}`, data: { big: 700000000000000001n } });
}

/** @type {Record<string, () => Promise<void>>} */
const scenarios = {
  async deliver() {
    const client = connect();
    emit(client, 1200);
    assert.equal(await client.flush(60_000), true);
    emit(client, 1);
    assert.equal(await client.close(60_000), true);
    emit(client, 1);
    assert.deepEqual(drops, ["1 the client is closed"]);
  },
  async forget() {
    emit(connect(), 3);
  },
  async exit() {
    emit(connect({ onDrop: undefined }), 3);
    process.exit();
  },
  async wrongKey() {
    const client = connect({ key: "wrong" });
    const warned = new Promise((resolve) => (console.warn = resolve));
    emit(client, 2);
    const flushed = client.flush(60_000);
    assert.match(await warned, /401: check the url and the key/);
    assert.equal(client.dropped, 0);
    await client.close(0);
    assert.equal(await flushed, false);
    assert.deepEqual(drops, ["2 the client closed first (the collector answered 401)"]);
  },
  async overflow() {
    const client = connect({ queueBytes: 1000 });
    emit(client, 8);
    assert.equal(client.dropped, 3);
    assert.match(drops[0], /^1 the queue is full/);
    assert.equal(await client.flush(60_000), true);
    emit(client, 5);
    assert.equal(await client.close(60_000), true);
    assert.equal(client.dropped, 3);
  },
  async unfit() {
    const client = connect();
    const data = { loop: {} };
    data.loop = data;
    assert.equal(client.emit({ subject: "s", verb: "v", object: "o", data }), false);
    client.emit({ subject: "s", verb: "v", object: "o", data: { text: "x".repeat(5 << 20) } });
    emit(client, 2);
    assert.equal(await client.close(60_000), true);
    assert.match(drops.join("|"), /^1 the event is not JSON.*\|1 the event is over 4 MiB$/s);
  },
  async outage() {
    const client = connect();
    emit(client, 2);
    assert.equal(await client.close(100), false);
    assert.match(drops.join("|"), /^2 the client closed first/);
  },
};
await scenarios[scenario]();
