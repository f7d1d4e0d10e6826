import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "../../test/cluster/control-plane.ts";

export interface Writer {
  /** Gives the number of writes that were made each second. */
  stop(): Promise<number>;
}

/** Calls `write` at a steady rate, with a number that counts up. */
export function keepWriting(perSecond: number, write: (count: number) => Promise<unknown>): Writer {
  const stopping = new AbortController();
  const start = performance.now();
  const writing = (async () => {
    let count = 0;
    while (!stopping.signal.aborted) {
      await write(count++);
      await sleep(Math.max(0, start + (count * 1000) / perSecond - performance.now()));
    }
    return count / ((performance.now() - start) / 1000);
  })();
  return {
    stop() {
      stopping.abort();
      return writing;
    },
  };
}

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/** Moves etcd's revision on without a change to any pod, as the heartbeats of a real cluster do. */
export async function renewLeases({ api }: ControlPlane): Promise<Writer> {
  await api.request("POST", LEASES, { metadata: { name: "worker-0" } });
  return keepWriting(10, (count) => api.request("PATCH", `${LEASES}/worker-0`, { spec: { leaseTransitions: count } }));
}
