import assert from "node:assert/strict";
import fc from "fast-check";
import { parseIP, texts } from "../../../src/address/ip.ts";
import * as read from "../../../src/sources/live/probe/outcomes.ts";
import { relayOutcome } from "../../../src/sources/live/probe/relay.ts";

const ended = (code, errors = "", output = "") => ({ code, errors, output });
const SEEDED = { seed: 32, numRuns: 200 };
const READERS = Object.entries(read).filter(([name]) => name !== "failureIn");

describe("what came of a probe", () => {
  const cases = [
    ["ofCurlHandshake", ended(48, "* Connected to 10.0.0.1 (10.0.0.1) port 80 (#0)\n"), "answered"],
    ["ofCurlHandshake", ended(48, "* Established connection to 10.0.0.1 (10.0.0.1 port 80)\n"), "answered"],
    ["ofCurlHandshake", ended(48, "curl: option unknown"), undefined],
    ["ofCurlHandshake", ended(7, "* connect to 10.0.0.1 port 80 failed: Connection refused"), "refused"],
    ["ofCurlHandshake", ended(7, "* connect to 10.0.0.1 port 80 failed: No route to host"), "unreachable"],
    ["ofCurlHandshake", ended(7, "* Immediate connect fail for 10.0.0.1: Invalid argument"), "unreachable"],
    ["ofCurlHandshake", ended(28), "timed-out"],
    ["ofCurlHandshake", ended(1, '* Protocol "telnet" not supported'), undefined],
    ["ofCurlRequest", ended(56), "answered"],
    ["ofCurlRequest", ended(28), "timed-out"],
    ["ofCurlLookup", ended(6), "no-address"],
    ["byExitCode", ended(1, "nc: timed out"), "timed-out"],
    ["byExitCode", ended(1, "Ncat: TIMEOUT."), "timed-out"],
    ["byExitCode", ended(1, "nc: 10.0.0.1 (10.0.0.1:80): Host is unreachable"), "unreachable"],
    ["byExitCode", ended(1, "connect: ECONNREFUSED"), "refused"],
    ["byExitCode", ended(143), "timed-out"],
    ["byExitCode", ended(1, "nc: invalid option -- 'v'\n\t-w SEC\tConnect timeout"), undefined],
    ["byExitCode", ended(126, "env: 'bash': Permission denied"), undefined],
    ["byExitCode", ended(137), undefined],
    ["ofWget", ended(8, "Connecting to 10.0.0.1:80... connected.\n503 Connection refused\n"), "answered"],
    ["ofWget", ended(4, "Connecting to 10.0.0.1:80... failed: Connection timed out.\n"), "timed-out"],
    ["ofWget", ended(1, "wget: unrecognized option '--no-config'"), undefined],
    ["ofPing", ended(1, "", "1 packets transmitted, 0 packets received, 100% packet loss"), "timed-out"],
    ["ofPing", ended(1, "", "1 packets transmitted, 0 received, +1 errors, 100% packet loss"), "unreachable"],
    ["ofPing", ended(1, "ping: permission denied (are you root?)"), undefined],
    ["ofAddressLines", ended(2), "no-address"],
    ["ofAddressLines", ended(2, "Can't locate Socket.pm in @INC"), undefined],
    ["ofAddressLines", ended(124), "timed-out"],
    ["ofNslookup", ended(1, "", "Address:\t10.96.0.10:53\n\n** server can't find a.b: NXDOMAIN\n"), "no-address"],
    ["ofNslookup", ended(1, "", ";; connection timed out; no servers could be reached\n"), "timed-out"],
  ];
  for (const [reader, given, outcome] of cases) {
    it(`${reader} takes ${given.code} ${JSON.stringify(given.errors + given.output)} as ${outcome}`, () => {
      assert.equal(read[reader](given)?.outcome, outcome);
    });
  }

  const addresses = fc
    .array(fc.oneof(fc.ipV4(), fc.ipV6()), { minLength: 1 })
    .map((all) => [...new Set(texts(all.flatMap((text) => parseIP(text) ?? [])))])
    .filter((all) => all.length > 0);
  const lookups = {
    ofAddressLines: (all) => ended(0, "", all.map((ip) => `${ip}   STREAM web\n${ip}   DGRAM\n`).join("")),
    ofNslookup: (all) =>
      ended(
        0,
        "",
        `Server: 10.96.0.10\nAddress: 10.96.0.10\n\n${all.map((ip) => `Name:\tweb\nAddress: ${ip}\n`).join("")}`,
      ),
    ofCurlLookup: (all) =>
      ended(45, all.map((ip) => `*   Trying ${ip.includes(":") ? `[${ip}]` : ip}:23...\n`).join("")),
  };
  for (const [reader, print] of Object.entries(lookups)) {
    it(`${reader} gives back any addresses, in their order`, () => {
      const givesBack = (all) => assert.deepEqual(texts(read[reader](print(all)).addresses), all);
      fc.assert(fc.property(addresses, givesBack), SEEDED);
    });
  }

  it("keeps nothing of any output but the outcome and addresses", () => {
    const anything = fc.record({ code: fc.nat(255), output: fc.string(), errors: fc.string() });
    const keepsLittle = (given) => {
      for (const [, reader] of READERS) {
        const { outcome = "answered", addresses = [], ...rest } = reader(given) ?? {};
        assert.match(outcome, /^(answered|refused|timed-out|unreachable|no-address)$/);
        assert.ok(addresses.every(({ text }) => parseIP(text)));
        assert.deepEqual(rest, {});
      }
    };
    fc.assert(fc.property(anything, keepsLittle), SEEDED);
  });

  const status = (message) => JSON.stringify({ kind: "Status", apiVersion: "v1", status: "Failure", message });
  const failed = (words) => status(`error trying to reach service: ${words}`);
  const replies = [
    ["a page", 200, "ok", "answered"],
    ["the pod's own 404", 404, "not here", "answered"],
    ["a refusal", 503, failed("dial tcp 10.0.0.1:80: connect: connection refused"), "refused"],
    ["a rejection", 503, failed("dial tcp 10.0.0.1:80: connect: no route to host"), "unreachable"],
    ["another protocol", 503, failed('malformed HTTP response "\\x15"'), "answered"],
    ["a tunnel that is down", 503, failed("No agent available"), undefined],
    ["a missing right", 403, status('pods "web" is forbidden'), undefined],
    ["a gateway's error", 502, "<html>Bad Gateway</html>", undefined],
  ];
  for (const [what, code, body, outcome] of replies) {
    it(`takes ${what} from pods/proxy as ${outcome}`, () => {
      assert.equal(relayOutcome({ status: code, body: Buffer.from(body) }), outcome);
    });
  }
});
