import {
  agentPod,
  attachedTo,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import { LONG_AGO, node, pod, secondsAgo, waitingPod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const web = (options) => pod("web", ["10.244.0.2"], options);
const attached = pod("web", ["10.9.0.5"], { annotations: attachedTo("lan", "198.51.100.7") });
const whereabouts = (holders, options, ipam) => [
  node("n1"),
  whereaboutsNetwork("lan", ipam),
  whereaboutsPool(holders, options),
  attached,
];
const error = (says) => ({ on: "web", severity: "error", says });

describeRule("pod-ip-unallocated", {
  flags: {
    "most pods, if Calico runs and has lost their entries": [
      [
        calicoNode("n1"),
        agentPod("kube-system/calico-node-x", { "k8s-app": "calico-node" }),
        calicoPool("default", "10.244.0.0/16"),
        calicoBlock("10.244.0.0/26", "n1"),
        web(),
      ],
      error(/as free/),
    ],
    "an address that is free in its block": [
      [...calicoCluster(), web()],
      error(/as free[^]*IPAMBlock 10-244-0-0-26 has no entry/),
    ],
    "an address in no block": [
      [...calicoCluster(), pod("web", ["10.244.7.2"])],
      { ...error(/IPPool default has no entry/), args: ["--complete"] },
    ],
    "only that plain files lack a block": [
      calicoCluster().filter(({ metadata }) => metadata.name !== "10-244-0-64-26"),
      { on: "b", severity: "info", says: /^The input lacks the Calico IPAMBlock for 10.244.0.65/ },
    ],
    "only that plain files lack a secondary network's pool": [
      whereabouts({}, { range: "203.0.113.0/24" }),
      { on: "web", severity: "info", says: /^The input lacks the Whereabouts IPPool for 198.51.100.7/ },
    ],
    "another pod's address": [[...calicoCluster({ "10.244.0.2": "shop/api" }), web()], error(/for pod shop\/api/)],
    "an address that is cooling down": [
      [...calicoCluster({ "10.244.0.2": { releasedAt: LONG_AGO } }), web()],
      error(/as free/),
    ],
    "a new pod as settling": [[...calicoCluster(), web({ created: secondsAgo(10) })], { on: "web", severity: "info" }],
    "a secondary address without an entry": [
      whereabouts({}),
      error(/198.51.100.7 on the network default\/lan, but Whereabouts/),
    ],
    "a secondary address of another pod": [whereabouts({ 7: "api" }), error(/for pod default\/api/)],
  },
  accepts: {
    "an entry without a name": [...calicoCluster({ "10.244.0.2": {} }), web()],
    "a finished pod": [...calicoCluster(), web({ status: { phase: "Succeeded" } })],
    "a pod whose sandbox has gone": [...calicoCluster(), waitingPod("web", { ips: ["10.244.0.2"], conditions: [] })],
    "a secondary address with its entry": whereabouts({ 7: "web" }),
    "an offset from the address that the pool's range is written with": whereabouts(
      { 3: "web" },
      { range: "198.51.100.4/24" },
    ),
    "a pool with a network's name": whereabouts({ 7: "web" }, { prefix: "blue-" }, { network_name: "blue" }),
    "an address from before the definition was edited": whereabouts({}, {}, { range: "203.0.113.0/24" }),
    "another IPAM": whereabouts({}, {}, { type: "dhcp" }),
  },
  skips: {
    "on a network whose definition is malformed": [
      whereabouts({ 7: "web" }, {}, { range: "198.51.100.0/33" }),
      { code: "failed", says: /malformed/ },
    ],
    "without Calico's blocks": [[calicoNode("n1"), web()], { code: "not-in-input", says: /IPAMBlocks/ }],
    "without Whereabouts' pools": [
      [node("n1"), whereaboutsNetwork("lan"), attached],
      { code: "not-in-input", says: /Whereabouts/ },
    ],
  },
});
