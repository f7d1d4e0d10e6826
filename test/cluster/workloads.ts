import type { ControlPlane } from "./control-plane.ts";
import { IMAGE } from "./node/image.ts";

/** A pod that sleeps on the given node. */
export function sleeper(name: string, nodeName: string, spec: object = {}, metadata: object = {}): object {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...metadata },
    spec: { nodeName, terminationGracePeriodSeconds: 0, containers: [{ name: "main", image: IMAGE }], ...spec },
  };
}

export async function untilReady(plane: ControlPlane, ...pods: string[]): Promise<void> {
  await plane.kubectl(["wait", "--for=condition=Ready", "--timeout=180s", "pods", ...pods]);
}

/** A Deployment whose pods have its name as their label `app`, and by default sleep. */
export function deployment(name: string, replicas: number, podSpec: object = {}): object {
  const labels = { app: name };
  const spec = { terminationGracePeriodSeconds: 1, containers: [{ name: "main", image: IMAGE }], ...podSpec };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
