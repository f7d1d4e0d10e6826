import assert from "node:assert/strict";
import fc from "fast-check";
import { configuredPorts, savedPortVariables } from "../../../src/resources/core/pod-port-settings.ts";
import { SEED } from "../../support/arbitraries.ts";

const port = fc.integer({ min: 10, max: 65535 });
const word = fc.oneof(
  fc.string(),
  port.map(String),
  fc.constantFrom("--port", "--listen=:", "PORT", "DB_HOST", "http://", "[::]:", "0.0.0.0:", ",", "="),
);
const text = fc.array(word, { maxLength: 3 }).map((parts) => parts.join(""));
const container = fc.record({
  command: fc.oneof(fc.array(text), fc.jsonValue()),
  args: fc.array(text),
  env: fc.array(fc.oneof(fc.record({ name: text, value: text }), fc.jsonValue())),
});

describe("the ports in a container's arguments and variables", () => {
  it("are valid ports whatever the input, and come back from their saved form", () => {
    const holds = fc.property(container, (each) => {
      const ports = configuredPorts(each);
      assert.ok(ports.every((number) => Number.isInteger(number) && number > 0 && number <= 65535));
      assert.deepEqual(configuredPorts({ command: undefined, args: undefined, env: savedPortVariables(each) }), ports);
    });
    fc.assert(holds, { seed: SEED, numRuns: 500 });
  });

  it("are found after a flag for a port, and never after one for a secret", () => {
    const flags = fc.constantFrom(["--port", true], ["-webhookPort", true], ["--password", false], ["--pin", false]);
    const holds = fc.property(flags, port, fc.boolean(), ([flag, isPort], number, isJoined) => {
      const args = isJoined ? [`${flag}=${number}`] : [flag, String(number)];
      assert.deepEqual(configuredPorts({ command: ["app"], args, env: [] }), isPort ? [number] : []);
    });
    fc.assert(holds, { seed: SEED });
  });

  it("are found in a very long argument", () => {
    const args = [`${"1".repeat(200_000)} ${"a:".repeat(200_000)} ${"port".repeat(200_000)} 1 --port 8080`];
    assert.deepEqual(configuredPorts({ command: [], args, env: [] }), [8080]);
  });
});
