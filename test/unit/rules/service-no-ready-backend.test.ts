import { condition, LONG_AGO, node, selecting, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { declaring, nodes, unready, unscheduled } from "../../support/serving.ts";

const failing = unready({ running: {} });
const crashing = unready({ waiting: { reason: "CrashLoopBackOff" } });
const after = (reason, state) => unready(state, { lastState: { terminated: { reason } } });
const backingOff = { waiting: { reason: "CrashLoopBackOff" } };
const because = (says, ...options) => [
  [
    ...nodes,
    node("n3", ["192.0.2.3"], unreachable),
    selecting(),
    ...options.map((each, n) => declaring(`p${n}`, n + 5, [], each)),
  ],
  { on: "web", severity: "info", says, command: "services" },
];

describeRule("service-no-ready-backend", {
  flags: {
    "a failing probe": because(/its one pod is not ready: container main fails its readiness probe/, failing),
    "a startup probe": because(/fails its startup probe/, unready({ running: {} }, { started: false })),
    "a crash": because(/crashes \(CrashLoopBackOff\)[^]*kubectl logs p0 -n default --container=main/, crashing),
    "a lack of memory": because(
      /out of memory \(CrashLoopBackOff after OOMKilled\)[^]*memory limit/,
      after("OOMKilled", backingOff),
    ),
    "a lack of memory, between two kills": because(
      /readiness probe \(its last run ended in OOMKilled\)/,
      after("OOMKilled", { running: {} }),
    ),
    "a command that cannot start": because(
      /crashes \(CrashLoopBackOff after StartError\)/,
      after("StartError", backingOff),
    ),
    "a last state that adds nothing": because(/crashes \(CrashLoopBackOff\)/, after("Error", backingOff)),
    "a malformed last state": because(/crashes \(CrashLoopBackOff\)/, after(7, backingOff)),
    "an image": because(/cannot be pulled \(ErrImagePull\)/, unready({ waiting: { reason: "ErrImagePull" } })),
    "no place to run": because(
      /finds no node \("0\/2 nodes: no memory"\)/,
      unscheduled("0/2 nodes: no memory. preemption: none"),
    ),
    "a dead node": because(/node n3 is dead or cut off/, { ...failing, on: "n3" }),
    "an init container": because(/init container setup has not finished/, {
      status: {
        conditions: [condition("Initialized", "False")],
        initContainerStatuses: [{ name: "setup", ready: false, state: { running: {} } }],
        containerStatuses: [{ name: "main", ready: false, state: { waiting: { reason: "PodInitializing" } } }],
      },
    }),
    "a readiness gate": because(/readiness gate/, {
      status: { conditions: [condition("Ready", "False", LONG_AGO, { reason: "ReadinessGatesNotReady" })] },
    }),
    "the commonest of several reasons": because(/for 2 of them, container main crashes/, failing, crashing, crashing),
  },
  accepts: {
    "one ready pod among others": [...nodes, selecting(), declaring("a", 5, []), declaring("b", 6, [], failing)],
    publishNotReadyAddresses: [...nodes, selecting({ publishNotReadyAddresses: true }), declaring("b", 6, [], failing)],
  },
  skips: { "without pods": [[selecting()], { code: "not-in-input" }] },
});
