// What the tests of the `policy-*` rules share.
import { runningDNS } from "./dns.ts";
import { node, ownedBy, pod } from "./objects.ts";

export const namespace = (name, labels = {}) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
export const withApp = (app) => ({ matchLabels: { app } });
export const inNamespace = (name) => ({ matchLabels: { "kubernetes.io/metadata.name": name } });

/** A pod of the StatefulSet that `id` names, with that name as its label `app`. */
export function appPod(id, host, { ports = [], spec = {}, ...options } = {}) {
  const app = id.split("/")[1];
  const containers = [{ name: "main", image: "localhost/app:1", ports }];
  return pod(`${id}-${host}`, [`10.244.1.${host}`], {
    labels: { app },
    meta: ownedBy("StatefulSet", app),
    spec: { containers, ...spec },
    ...options,
  });
}

export const bareCluster = [node("n1"), ...["shop", "pay", "kube-system"].map((name) => namespace(name))];
export const clusterWithDNS = [...bareCluster, ...runningDNS];

/** The flags that run one rule on whole lists. */
export const only = (rule, enforcer = "kubernetes") => [`--rule=${rule}`, "--complete", `--enforcer=${enforcer}`];
