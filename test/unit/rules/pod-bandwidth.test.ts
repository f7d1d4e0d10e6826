import { node, NOW, ownedBy, pod, waitingPod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const limit = (text, side = "ingress") => ({ annotations: { [`kubernetes.io/${side}-bandwidth`]: text } });
const limited = (text, options = {}) => [node("n1"), pod("web", ["10.244.0.5"], { ...limit(text), ...options })];
const rows = (texts, row) => Object.fromEntries(texts.map((text) => [JSON.stringify(text), row(text)]));
const flagged = (says) => (text) => [limited(text), { on: "web", severity: "warning", reported: [text], says }];

describeRule("pod-bandwidth", {
  flags: {
    ...rows(["", "10K", "10Mb", "10Mbps", "10 M", "1e", "1.2.3M"], flagged(/is no quantity/)),
    ...rows(["0", "100", "999", "10m", "-5M", "M", "1e-9999999"], flagged(/is below 1k/)),
    ...rows(["1Pi", "1E", "1000000000000001", "1e9999999"], flagged(/is above 1P/)),
    "a pod that cannot start, naming its owner": [
      [node("n1"), waitingPod("web", { ...limit("300", "egress"), meta: ownedBy("DaemonSet", "web") })],
      { on: "web", severity: "error", says: /template of DaemonSet.web.*Under CRI-O[^]*egress/ },
    ],
    "an unscheduled pod": [[waitingPod("web", { ...limit("300"), on: "" })], { on: "web", severity: "error" }],
  },
  accepts: {
    ...rows(["1k", "999.1", "1P", "1E3", "1e7", "+10M", ".5Gi", "1.Ki"], limited),
    "a hostNetwork pod": [node("n1"), pod("agent", ["192.0.2.1"], { ...limit("x"), hostNetwork: true })],
    "a finished pod": limited("x", { status: { phase: "Failed" } }),
    "a terminating pod": limited("x", { meta: { deletionTimestamp: NOW } }),
  },
});
