// Builders for kube-proxy and the agents of CNIs. Node nN is at 192.0.2.N.
import { condition, LONG_AGO, ownedBy, pod, workload } from "./objects.ts";

const labelsOf = (name) => ({ "k8s-app": name });

export function agentPod(name, on, { revision = "a", suffix = on, meta, ...options } = {}) {
  return pod(`kube-system/${name}-${suffix}`, [`192.0.2.${on.slice(1)}`], {
    on,
    hostNetwork: true,
    labels: { ...labelsOf(name), "controller-revision-hash": revision },
    meta: { ...ownedBy("DaemonSet", name), ...meta },
    ...options,
  });
}

/** The counts are those of its status: the nodes that should have a pod, that have one, and where it is ready. */
export function agentSet(name, [desired, scheduled = desired, ready = scheduled], spec = {}, options = {}) {
  const set = workload("DaemonSet", `kube-system/${name}`, labelsOf(name), options);
  set.spec.selector = { matchLabels: labelsOf(name) };
  set.spec.template.spec = { hostNetwork: true, containers: [{ name: "main", image: "localhost/agent:1" }], ...spec };
  return { ...set, status: { desiredNumberScheduled: desired, currentNumberScheduled: scheduled, numberReady: ready } };
}

/** The options of a pod whose container waits for this reason. */
export function waitingFor(reason, { lastReason, since = LONG_AGO, phase = "Running" } = {}) {
  const lastState = lastReason && { terminated: { reason: lastReason } };
  return {
    status: {
      phase,
      conditions: [condition("Ready", "False", since)],
      containerStatuses: [{ name: "main", ready: false, state: { waiting: { reason } }, lastState }],
    },
  };
}

export const crashing = waitingFor("CrashLoopBackOff", { lastReason: "Error" });
