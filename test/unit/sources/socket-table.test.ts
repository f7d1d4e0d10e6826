import assert from "node:assert/strict";
import fc from "fast-check";
import ipaddr from "ipaddr.js";
import { parseIP } from "../../../src/address/ip.ts";
import { readSocketTable } from "../../../src/sources/live/exec/socket-table.ts";
import { holds } from "../../support/arbitraries.ts";
import { socketRow } from "../../support/serving.ts";

const hex = (number, digits) => number.toString(16).toUpperCase().padStart(digits, "0");

/** Prints an address as the kernel does: each four bytes as one number, read in the machine's byte order. */
function printed(ip, isBigEndian) {
  const view = new DataView(Uint8Array.from(ipaddr.parse(ip).toByteArray()).buffer);
  return Array.from({ length: view.byteLength / 4 }, (_, word) => hex(view.getUint32(word * 4, !isBigEndian), 8)).join(
    "",
  );
}

describe("a table of sockets", () => {
  const address = fc.oneof(fc.ipV4(), fc.ipV6()).map((text) => parseIP(text).text);
  const socket = fc.record({ ip: address, port: fc.nat(65535), state: fc.constantFrom("0A", "07", "01", "06") });

  it("gives the sockets that are open, in either byte order", () => {
    holds(fc.array(socket), fc.constantFrom("tcp", "udp6"), fc.boolean(), (sockets, table, isBigEndian) => {
      const rows = sockets.map(({ ip, port, state }) =>
        socketRow(`${printed(ip, isBigEndian)}:${hex(port, 4)}`, state),
      );
      const { listeners } = readSocketTable(
        table,
        `  sl  local_address rem_address   st\n${rows.join("")}`,
        isBigEndian,
      );
      assert.deepEqual(
        listeners.map(({ ip, port }) => [ip.text, port]),
        sockets.filter(({ state }) => state === (table === "tcp" ? "0A" : "07")).map(({ ip, port }) => [ip, port]),
      );
    });
  });

  it("reads a mapped address as IPv4, which is how Java listens", () => {
    const { listeners } = readSocketTable("tcp6", socketRow("0000000000000000FFFF00000100007F:1F90"), false);
    assert.deepEqual(listeners, [{ protocol: "TCP", ip: parseIP("127.0.0.1"), port: 8080 }]);
  });

  it("finds no socket in other text, or in a row that was cut", () => {
    const cut = fc.nat(29).map((length) => socketRow("0100007F:1F90").slice(0, length));
    holds(fc.oneof(fc.string(), cut), (text) => assert.deepEqual(readSocketTable("tcp", text, false).listeners, []));
  });
});
