import assert from "node:assert/strict";
import { texts } from "../../../src/address/ip.ts";
import { clusterCIDRs } from "../../../src/facts/ranges/cluster-cidrs.ts";
import { node, podCIDRs } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const V4 = "192.0.2.1";
const V6 = "2001:db8::1";
const server = (addresses, { args = [], cidrs = [], name = "n1" } = {}) =>
  node(name, addresses, {
    annotations: { "k3s.io/node-args": JSON.stringify(["server", ...args]) },
    spec: podCIDRs(...cidrs),
  });

describe("k3s's default cluster CIDR", () => {
  const situations = {
    "an IPv4 server": [[server([V4])], "10.42.0.0/16"],
    "an IPv6 server": [[server([V6], { cidrs: ["fd00:42::/64"] })], "fd00:42::/56"],
    "a server with both families": [[server([V4, V6])], "10.42.0.0/16"],
    "a --node-ip with IPv6 first": [[server([V4, V6], { args: ["--node-ip", `${V6},${V4}`] })], "fd00:42::/56"],
    "IPv6 first but an IPv4 podCIDR": [[server([V6, V4], { cidrs: ["10.42.0.0/24"] })], "10.42.0.0/16"],
    "a podCIDR of a family that the server lacks": [[server([V6], { cidrs: ["10.42.0.0/24"] })], "fd00:42::/56"],
    "servers that differ in their first family": [[server([V4, V6]), server([V6, V4], { name: "n2" })], "10.42.0.0/16"],
  };
  for (const [situation, [servers, range]] of Object.entries(situations)) {
    it(`is only ${range} for ${situation}`, () => {
      assert.deepEqual(texts(clusterCIDRs(snapshotOf(servers)).ranges), [range]);
    });
  }
});
