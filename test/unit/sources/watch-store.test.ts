import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { decode } from "../../../src/resources/decoder.ts";
import { TimeoutError } from "../../../src/sources/live/transport/http.ts";
import { Store } from "../../../src/sources/live/watch/store.ts";
import { WatchedList } from "../../../src/sources/live/watch/watched-list.ts";
import { waitFor } from "../../cluster/processes.ts";
import { node } from "../../support/objects.ts";

const QUERY = { resource: Node };
const LISTED = {
  resource: Node,
  objects: [Node.decode(node("n1"))],
  covers: "all",
  watchStart: { path: "/nodes", selectors: {}, resourceVersion: "1" },
};
const UNSERVED = { resource: Node, objects: [], covers: [], gap: { code: "not-applicable", reason: "not served" } };
const NEVER_MS = 1_000_000;

// The bodies of watches.
const expired = () => [Buffer.from('{"type":"ERROR","object":{}}\n')];
const refused = () => Promise.reject(new Error("refused"));
const quietUntil = (end) => ({ [Symbol.asyncIterator]: () => ({ next: () => end.then(() => ({ done: true })) }) });
const quiet = (signal) => quietUntil(once(signal, "abort"));
const endsInTime = () => quietUntil(sleep(600));
const stalls = () => quietUntil(sleep(600).then(() => Promise.reject(new TimeoutError("stalled"))));

/** Each watch gets the next of these bodies, and those after the last stay quiet. */
function toolsWith(bodies, read) {
  const tools = { decode, read, onChange() {}, forgetLists() {}, opened: 0 };
  const watch = async (_path, _parameters, signal) => (bodies[tools.opened++] ?? quiet)(signal);
  return Object.assign(tools, { api: { watch, watchLifeMs: 600, forgetFailures() {} } });
}

describe("a watched list", () => {
  let list;
  const start = (tools, patience) =>
    (list = new WatchedList(QUERY, LISTED, tools, { behindMs: NEVER_MS, unservedMs: NEVER_MS, ...patience }));
  afterEach(() => list.stop());

  it("keeps its objects if a server that is back after many attempts denies their kind for a while", async () => {
    const answers = [UNSERVED, LISTED];
    start(toolsWith([refused, refused, refused, expired], async () => answers.shift()));
    await waitFor("the denial", () => list.outage?.reason === "not served");
    assert.equal(list.listing.objects.length, 1);
    await waitFor("the recovery", () => list.isCurrent);
    assert.deepEqual([list.hasEnded, list.listing.objects.length], [false, 1]);
  });

  it("ends if the denial lasts", async () => {
    start(
      toolsWith([expired], async () => UNSERVED),
      { unservedMs: 1 },
    );
    await waitFor("the end", () => list.hasEnded);
    assert.deepEqual([list.listing.gap, list.outage], [UNSERVED.gap, undefined]);
  });

  it("leaves the new list of a selector to the store, where one pass can answer many", async () => {
    const tools = toolsWith([expired], () => assert.fail("it has listed by itself"));
    list = new WatchedList({ resource: Pod, nodeName: "n1" }, { ...LISTED, resource: Pod, objects: [] }, tools);
    await waitFor("the end", () => list.hasEnded);
    assert.deepEqual([list.isCurrent, list.outage], [true, undefined]);
  });

  it("counts as cut off if a new list does not come", async () => {
    start(
      toolsWith([expired], () => new Promise(() => {})),
      { behindMs: 10 },
    );
    assert.match((await waitFor("the outage", () => list.outage)).reason, /could not watch nodes/);
  });

  it("stays cut off while watch after watch is accepted and stalls, until one ends as it should", async () => {
    const states = [];
    const noting = (body) => () => (states.push(list.outage ? "cut off" : "current"), body());
    const tools = toolsWith([stalls, stalls, noting(endsInTime), noting(endsInTime)]);
    start(tools);
    await waitFor("the fourth watch", () => tools.opened === 4);
    assert.deepEqual(states, ["cut off", "current"]);
  });

  it("asks for a shorter watch if a proxy limits a request's time, and is not cut off if that one works", async () => {
    const lives = [];
    const tools = toolsWith([]);
    tools.onChange = () => assert.equal(list.outage, undefined);
    tools.api.watchLifeMs = 30_000;
    tools.api.watch = async (_path, _parameters, signal, lifeMs) =>
      lives.push(lifeMs) > 2 ? quiet(signal) : quietUntil(sleep(Math.min(lifeMs, 6100)));
    start(tools);
    await waitFor("the third watch", () => lives.length === 3);
    assert.deepEqual([lives, list.isCurrent], [[30_000, 2000, 30_000], true]);
  }).timeout(30_000);
});

describe("the store of a watch", () => {
  it("starts one watch for a list that is asked for again while it loads", async () => {
    const tools = toolsWith([], () => sleep(10, LISTED));
    const store = new Store(tools);
    await Promise.all([store.read(QUERY), store.read(QUERY)]).finally(() => store.stop());
    assert.equal(tools.opened, 1);
  });
});
