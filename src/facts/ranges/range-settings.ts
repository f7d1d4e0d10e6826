import { type CIDR, parseCIDRList } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { type RangeSource, StatedRanges } from "../../resources/core/stated-range.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { podsOfComponent } from "../control-plane.ts";
import type { Evidenced } from "../fact.ts";

/** A list of ranges as one or more components are configured with it. */
export interface Setting extends Evidenced {
  readonly ranges: readonly CIDR[];
  /** The first range of each component: several where they differ. */
  readonly primaries: readonly CIDR[];
}

/** Undefined if none of the lists could be read. */
export function setting(
  name: string,
  certainty: Evidenced["certainty"],
  lists: readonly (readonly CIDR[] | undefined)[],
): Setting | undefined {
  const ranges = lists.flatMap((list) => list ?? []);
  if (ranges.length === 0) return undefined;
  const primaries = lists.flatMap((list) => list?.[0] ?? []);
  return { ranges, primaries, certainty, source: `${name} gives ${listed(unique(texts(ranges)))}` };
}

export function componentSetting(component: string, flag: string, cluster: Snapshot): Setting | undefined {
  const lists = podsOfComponent(component, cluster).map((pod) => parseCIDRList(pod.component?.flags[flag] ?? ""));
  return setting(`--${flag} of the ${component} pod`, "inferred", lists);
}

export function kubeadmSetting(name: "serviceSubnet" | "podSubnet", cluster: Snapshot): Setting | undefined {
  const text = cluster.get(ConfigMap, "kubeadm-config", "kube-system")?.settings[name];
  return setting(`${name} in ConfigMap kube-system/kubeadm-config`, "inferred", [parseCIDRList(text ?? "")]);
}

export function statedSetting(source: RangeSource, name: string, cluster: Snapshot): Setting | undefined {
  const written = cluster.get(StatedRanges, source)?.cidrs ?? [];
  return setting(name, "inferred", [parseCIDRList(written.join())]);
}
