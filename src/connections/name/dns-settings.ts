// The cluster's domain and its Corefile, as far as the input shows them.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { kubeletDomain } from "../../facts/nodes/kubelet.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { pluginsNamed, type Servers, serversOf, zonesOf } from "../../replay/dns/server-blocks.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import {
  COREDNS_CONFIG,
  CUSTOM_DNS_CONFIG,
  OPENSHIFT_DNS_CONFIG,
  RKE2_DNS_CONFIG,
} from "../../resources/core/corefile.ts";
import { Node } from "../../resources/core/node.ts";
import type { Named } from "../../resources/reference.ts";
import { dnsService, kubeletSettings } from "./name-servers.ts";

export const USUAL_DOMAIN = "cluster.local";

/** Where the distribution keeps its Corefile. RKE2 and OpenShift name the ConfigMap like the Service. */
export function corefilePlace(cluster: Snapshot): Named {
  const name = dnsService(cluster)?.name;
  return [RKE2_DNS_CONFIG, OPENSHIFT_DNS_CONFIG].find((place) => place.name === name) ?? COREDNS_CONFIG;
}

export interface CoreDNSConfig {
  readonly configMap: ConfigMap;
  readonly servers: Servers;
  /** Where a file does not parse. The servers are then of no use. */
  readonly syntaxFault?: { readonly configMap: ConfigMap; readonly key: string; readonly line: number };
  /** Set if it imports the files of `coredns-custom`. */
  readonly importsCustom: boolean;
  /** Set if those were not read, and are taken to add nothing. */
  readonly isInferred: boolean;
}

/** Undefined if the Corefile is unread, or is left over from before another DNS server took its place. */
export const coreDNSConfig = oncePerSnapshot((cluster): CoreDNSConfig | undefined => {
  const place = corefilePlace(cluster);
  const configMap = cluster.get(ConfigMap, place.name, place.namespace);
  const corefile = configMap?.corefiles?.Corefile;
  if (!configMap || !corefile || runsOtherServer(cluster)) return undefined;

  const lines = corefile.directives.flatMap((directive) => [directive, ...directive.body]);
  const importsCustom = lines.some(({ name, args }) => name === "import" && args[0]?.includes("custom/"));
  const custom = importsCustom
    ? cluster.get(ConfigMap, CUSTOM_DNS_CONFIG.name, CUSTOM_DNS_CONFIG.namespace)
    : undefined;
  const files = [
    { configMap, key: "Corefile", line: corefile.unmatchedBrace },
    ...Object.entries(custom?.corefiles ?? {}).map(([key, file]) => ({
      configMap: custom ?? configMap,
      key,
      line: file?.unmatchedBrace,
    })),
  ];
  return {
    configMap,
    servers: serversOf(corefile.directives, custom?.corefiles ?? {}),
    syntaxFault: files.flatMap(({ line, ...file }) => (line === undefined ? [] : { ...file, line }))[0],
    importsCustom,
    isInferred: importsCustom && !custom && !cluster.hasLookedFor(ConfigMap, CUSTOM_DNS_CONFIG),
  };
});

function runsOtherServer(cluster: Snapshot): boolean {
  const service = dnsService(cluster);
  const pods = service?.selector ? selectedPods(service, cluster) : [];
  const containers = pods.flatMap((pod) => pod.containers);
  return containers.length > 0 && !containers.some(({ name }) => /coredns|^dns$/.test(name));
}

/** The zones for which the kubernetes plugin gives addresses. */
export function servedDomains({ blocks }: Servers): string[] {
  const zones = blocks.flatMap((block) =>
    pluginsNamed(block, "kubernetes").flatMap(({ args }) => zonesOf(args, block)),
  );
  return zones.filter((zone) => /^[\w.-]+$/.test(zone) && !zone.endsWith(".arpa"));
}

/** The domain that the kubelets put into the pods' search lists, if they or kubeadm's settings say so. */
export const statedDomain = oncePerSnapshot((cluster): string | undefined => {
  const told = cluster.all(Node).flatMap((node) => kubeletDomain(node, cluster) ?? []);
  const domain = told[0] ?? kubeletSettings(cluster)?.settings.clusterDomain;
  return domain ? canonicalName(domain) : undefined;
});

export const clusterDomain = oncePerSnapshot((cluster): string => {
  const config = coreDNSConfig(cluster);
  const served = config ? servedDomains(config.servers) : [];
  return statedDomain(cluster) ?? served.find((zone) => zone === USUAL_DOMAIN) ?? served[0] ?? USUAL_DOMAIN;
});
