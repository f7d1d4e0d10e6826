import { parseRelease, type Release } from "../model/release.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isFinished, Pod } from "../resources/core/pod.ts";
import { qualifiedName } from "../resources/reference.ts";
import { type Evidenced, oncePerSnapshot } from "./fact.ts";

const componentPods = oncePerSnapshot((cluster) => cluster.all(Pod).filter((pod) => pod.component && !isFinished(pod)));

export function podsOfComponent(name: string, cluster: Snapshot): Pod[] {
  return componentPods(cluster).filter((pod) => pod.component?.name === name);
}

export interface ServerRelease extends Release, Evidenced {}

/** The release of each apiserver that is visible. Kubelets' versions are not used, as they may be several releases behind. */
export const serverReleases = oncePerSnapshot((cluster): ServerRelease[] => {
  const { serverVersion = "" } = cluster.supplied;
  const stated = parseRelease(serverVersion);
  if (stated) return [{ ...stated, certainty: "known", source: `the server version is ${serverVersion}` }];
  return podsOfComponent("kube-apiserver", cluster).flatMap((pod) => {
    const tag = pod.component?.imageTag ?? "";
    const release = parseRelease(tag);
    // A tag such as "1.0" or "latest" is not a Kubernetes release.
    if (release?.patch === undefined) return [];
    return {
      ...release,
      certainty: "inferred" as const,
      source: `pod ${qualifiedName(pod)} runs an image tagged ${tag}`,
    };
  });
});
