import { condition, event, node, NOW, pod, sandbox, secondsAgo, waitingPod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const running = (...conditions) => pod("web", ["10.244.0.5"], { status: { conditions } });
const ready = condition("Ready", "True");
const pulling = waitingPod("web");
const early = waitingPod("web", { conditions: [sandbox("True")] });

describeRule("pod-sandbox-condition", {
  flags: {
    "False on a pod that runs and is Ready": [
      [node("n1"), running(ready, sandbox("False"))],
      { on: "web", severity: "warning", reported: ["False"], computed: ["True"] },
    ],
    "the same under the name PodHasNetwork": [
      [node("n1"), running(ready, condition("PodHasNetwork", "False"))],
      { on: "web", severity: "warning", computed: ["True"], says: /PodHasNetwork is False/ },
    ],
    "True without an IP": [[node("n1"), early], { on: "web", severity: "warning", computed: ["False"] }],
    "False during the first pull as info": [
      [node("n1"), pulling, event(pulling, "Pulling")],
      { on: "web", severity: "info", computed: ["True"], says: /pulling its image/ },
    ],
    "False during the first pull as info on 1.35": [
      [node("n1", undefined, { version: "v1.35.2" }), pulling, event(pulling, "Pulling")],
      { on: "web", severity: "info", computed: ["True"] },
    ],
    "False during a pull on 1.36, which sets it before the pull": [
      [node("n1", undefined, { version: "v1.36.0" }), pulling, event(pulling, "Pulling")],
      { on: "web", severity: "warning", computed: ["True"], says: /status is stale/ },
    ],
    "a fresh transition as settling": [
      [node("n1"), running(ready, sandbox("False", secondsAgo(10)))],
      { on: "web", severity: "info", computed: ["True"] },
    ],
  },
  accepts: {
    "an absent condition": [node("n1"), running(ready)],
    "False on a finished pod": [node("n1"), waitingPod("job", { phase: "Succeeded", ips: ["10.244.0.5"] })],
    "False on a terminating pod": [
      node("n1"),
      pod("web", [], { meta: { deletionTimestamp: NOW }, status: { conditions: [ready, sandbox("False")] } }),
    ],
    "False while a sandbox is rebuilt under a container that is not Ready": [
      node("n1"),
      running(condition("Initialized", "True"), sandbox("False")),
    ],
    "True before the IP on 1.36": [node("n1", undefined, { version: "v1.36.0" }), early],
    "True before the IP on 1.37": [node("n1", undefined, { version: "v1.37.1-eks-1a2b3c" }), early],
    "True on a hostNetwork pod without an IP": [
      node("n1"),
      waitingPod("agent", { hostNetwork: true, conditions: [sandbox("True")] }),
    ],
    "a leftover PodHasNetwork beside the new condition": [
      node("n1"),
      running(ready, condition("PodHasNetwork", "False"), sandbox("True")),
    ],
  },
  skips: {
    "where it turns on a release that the node does not give": [
      [node("n1", undefined, { version: "" }), early],
      { code: "unknown-fact" },
    ],
    "where it turns on the release of an unread node": [[early], { code: "not-in-input" }],
  },
});
