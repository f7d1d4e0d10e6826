import assert from "node:assert/strict";
import fc from "fast-check";
import { PbfWriter } from "pbf";
import { Pod } from "../../../src/resources/core/pod.ts";
import { readMessage } from "../../../src/resources/shapes/wire.ts";
import { readStreamedList } from "../../../src/sources/live/lists/streamed.ts";
import { eventsIn } from "../../../src/sources/live/watch/events.ts";

const RUNS = { seed: 17, numRuns: 200 };

/** Protobuf from pairs of a field's number and its value, which is text, true or more such pairs. */
function encoded(...fields) {
  const writer = new PbfWriter();
  for (const [number, value] of fields) {
    if (value === true) writer.writeBooleanField(number, value);
    else writer.writeBytesField(number, Array.isArray(value) ? encoded(...value) : Buffer.from(value));
  }
  return Buffer.from(writer.finish());
}

function protobufBody(names, kind = "PodList") {
  const items = names.map((name) => [2, [[1, [[1, name]]]]]);
  return Buffer.concat([Buffer.from("k8s\0"), encoded([1, [[2, kind]]], [2, [[1, [[2, "7"]]], ...items]])]);
}

const jsonBody = (names, kind = "PodList") =>
  Buffer.from(
    JSON.stringify({ kind, metadata: { resourceVersion: "7" }, items: names.map((name) => ({ metadata: { name } })) }),
  );

function cutAt(body, places) {
  const ends = [...new Set([...places.map((place) => 1 + (place % body.length)), body.length])].sort((a, b) => a - b);
  return ends.map((end, index) => body.subarray(ends[index - 1] ?? 0, end));
}

async function streamed(pieces, mentions) {
  const names = [];
  const { resourceVersion } = await readStreamedList(pieces, { resource: Pod, mentions }, (item) =>
    names.push(item.metadata.name),
  );
  return { names, resourceVersion };
}

const names = fc.array(fc.string({ unit: "grapheme", minLength: 1, maxLength: 80, size: "max" }), { maxLength: 6 });
const places = fc.array(fc.nat(), { maxLength: 60, size: "max" });

for (const [format, bodyOf] of Object.entries({ protobuf: protobufBody, JSON: jsonBody })) {
  describe(`a streamed list in ${format}`, () => {
    it("gives the same items wherever its pieces end", () => {
      const property = fc.asyncProperty(names, places, async (names, places) => {
        assert.deepEqual(await streamed(cutAt(bodyOf(names), places)), { names, resourceVersion: "7" });
      });
      return fc.assert(property, RUNS);
    });

    it("is refused if it ends early, even between two items", async () => {
      const body = bodyOf(["a", "b".repeat(200), "c"]);
      for (let end = 0; end < body.length; end++) await assert.rejects(streamed([body.subarray(0, end)]), String(end));
    });

    it("is refused if it is of another kind", () =>
      assert.rejects(streamed([bodyOf(["a"], "NodeList")]), /no PodList/));
  });
}

describe("the body of a watch", () => {
  it("gives the same events wherever its pieces end", () => {
    const property = fc.asyncProperty(names, places, async (names, places) => {
      const objects = ["first", ...names].map((name, n) => ({ metadata: { name, resourceVersion: String(n) } }));
      const body = Buffer.from(objects.map((object) => `${JSON.stringify({ type: "ADDED", object })}\n`).join(""));
      const received = [];
      for await (const { object } of eventsIn(cutAt(body, places))) received.push(object);
      assert.deepEqual(received, objects);
    });
    return fc.assert(property, RUNS);
  });
});

describe("the containers of replicas in protobuf", () => {
  const podWith = (name, portName, volume, mountPath) => {
    const container = [
      [1, name],
      [6, [[1, portName]]],
      [
        9,
        [
          [1, volume],
          [2, true],
          [3, mountPath],
        ],
      ],
    ];
    return encoded([1, [[1, "web"]]], [2, [[2, container]]]);
  };

  it("are read once if only their token's volume differs", () => {
    const [a, b] = ["x2v9q", "k7m4z"].map((suffix) => podWith("main", "http", `kube-api-access-${suffix}`, "/run"));
    assert.equal(readMessage(Pod.protobuf, a).spec.containers[0], readMessage(Pod.protobuf, b).spec.containers[0]);
  });

  it("never take anything over from the pods before them", () => {
    const name = fc.constantFrom("kube-api-access-aaaaa", "kube-api-access-bbbbb", "main", "side");
    const parts = fc.tuple(name, name, name, fc.constantFrom("/etc", "/run"));
    const property = fc.property(fc.array(parts, { size: "medium" }), (pods) => {
      for (const each of pods) {
        const { containers, ports } = Pod.decode(readMessage(Pod.protobuf, podWith(...each)));
        const [{ name, mountsHosts }] = containers;
        assert.deepEqual([name, ports.declared[0].name, mountsHosts], [each[0], each[1], each[3] === "/etc"]);
      }
    });
    fc.assert(property, RUNS);
  });
});

describe("a streamed list of which only some items are wanted", () => {
  it("gives each item that mentions one of the texts, and no other", () => {
    const wanted = fc.array(fc.stringMatching(/^[a-c]{2}$/), { minLength: 1, maxLength: 3 });
    const someNames = fc.array(fc.stringMatching(/^[a-c]{1,4}$/));
    const property = fc.asyncProperty(someNames, wanted, places, async (names, mentions, places) => {
      const found = await streamed(cutAt(protobufBody(names), places), mentions);
      assert.deepEqual(
        found.names,
        names.filter((name) => mentions.some((text) => name.includes(text))),
      );
    });
    return fc.assert(property, RUNS);
  });
});
