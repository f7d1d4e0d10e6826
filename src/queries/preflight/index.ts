import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { gather } from "../../inspect/gather.ts";
import { requireSubjects } from "../../inspect/scope.ts";
import { qualifiedName, type Service } from "../../model/objects.ts";
import type { ServiceManifest, ServiceSpec, StoredService } from "../../model/service-spec.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isLive, isReadFailure, originName, type Source, type Supplied } from "../../model/source.ts";
import { parentService } from "../../replay/apiserver/service-allocation.ts";
import { heldIPs } from "../../replay/apiserver/service-write/claims.ts";
import { ambiguousPort } from "../../replay/apiserver/service-write/merge.ts";
import { isHeadless, isSame } from "../../replay/apiserver/service-write/terms.ts";
import { type Input, SERVICE_RANGE_EVIDENCE } from "../../rules/inputs.ts";
import { kubectl } from "../../rules/wording/kubectl.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { listed } from "../../util/words.ts";
import { type Possibility, possibleServers } from "./possible-servers.ts";
import { consequences, newClaims, nodePortTexts, predict, type Prediction } from "./service-change.ts";
import type { Preflight, ServiceChange } from "./types.ts";

const USUAL_NODE_PORTS = { first: 30_000, last: 32_767 };

const LEFTOVERS =
  "kubectl apply is refused only for what it keeps of the old Service, for lack of a last-applied annotation; helm upgrade removes that, and succeeds";

/** As if an earlier apply had written all that an installer may have, so that the next one removes it. */
function withoutLeftovers({ spec }: StoredService): StoredService {
  const { ports, selector, externalIPs, externalName, loadBalancerSourceRanges } = spec;
  const stated = ports?.map(({ port, name }) => ({ port, name }));
  return { spec, lastApplied: { ports: stated, selector, externalIPs, externalName, loadBalancerSourceRanges } };
}

export type PlacedManifest = ServiceManifest & { readonly namespace: string };

export interface PreflightOptions {
  readonly manifests: readonly PlacedManifest[];
  readonly supplied: Supplied;
  readonly kubectlFlags: readonly string[];
  /** The whole spec of a Service that the source has read. */
  readonly storedOf: (service: Service) => StoredService | undefined;
}

/** Predicts `kubectl apply` for each manifest in turn, each on the state that the earlier ones leave. */
export async function preflight(source: Source, options: PreflightOptions): Promise<Preflight> {
  const cluster = await readServices(source, options);
  const state = new Map(cluster.all("Service").map((service) => [qualifiedName(service), options.storedOf(service)]));
  const holders = new Map<string, string>();
  for (const record of cluster.all("IPAddress")) {
    const parent = parentService(record);
    holders.set(
      (record.address.ip ?? record.address).text,
      parent ? `Service ${qualifiedName(parent)}` : "an IPAddress of another allocator",
    );
  }
  const claims = (spec: ServiceSpec | undefined): string[] => [...heldIPs(spec), ...nodePortTexts(spec)];
  for (const [name, stored] of state) for (const claim of claims(stored?.spec)) holders.set(claim, `Service ${name}`);

  const servers = possibleServers(cluster);
  const services = options.manifests.map((manifest): ServiceChange => {
    const [name, live] = [qualifiedName(manifest), state.get(qualifiedName(manifest))];
    const on = (server: Possibility, stored: StoredService | undefined = live): Prediction =>
      predict(manifest, stored, { ...server, holderOf: (claim) => holders.get(claim) });
    const likeliest = on(servers.likeliest);
    const otherwise = (server: Possibility | undefined): string[] => {
      const other = server && on(server);
      if (
        !other ||
        (other.outcome === likeliest.outcome && isSame(other.after?.ipFamilies, likeliest.after?.ipFamilies))
      )
        return [];
      return [
        `if ${server.given ?? ""}, ${other.after ? `it succeeds with ${listed(other.after.ipFamilies ?? ["no family"])}` : `it fails: ${other.reason ?? ""}`}`,
      ];
    };
    const doubts = [
      ...otherwise(servers.otherFamilies),
      ...(likeliest.after ? hiddenObstacles(manifest, live, likeliest.after, cluster) : []),
    ];
    const stumblesOnLeftovers =
      likeliest.outcome === "refused" &&
      live &&
      !live.lastApplied &&
      on(servers.likeliest, withoutLeftovers(live)).after;
    const isHelms =
      cluster.get("Service", manifest.name, manifest.namespace)?.labels["app.kubernetes.io/managed-by"] === "Helm";
    if (stumblesOnLeftovers && isHelms) doubts.push(LEFTOVERS);
    const notes = [
      ...doubts,
      ...(stumblesOnLeftovers && !isHelms ? [LEFTOVERS] : []),
      ...otherwise(servers.otherRelease),
      ...caveats(manifest, live, cluster, source),
    ];
    const { after } = likeliest;
    if (after) {
      for (const claim of claims(live?.spec)) holders.delete(claim);
      for (const claim of claims(after)) holders.set(claim, `Service ${name}`);
      state.set(name, { spec: after, lastApplied: manifest.spec });
    }
    const object = { kind: "Service", namespace: manifest.namespace, name: manifest.name } as const;
    const toSingleStack = kubectl("patch", object, "-p", '{"spec":{"ipFamilyPolicy":"SingleStack"}}');
    const isOpen = doubts.length > 0 && likeliest.outcome !== "no-effect";
    return {
      object,
      before: live?.spec,
      ...likeliest,
      ...(isOpen && { outcome: "unknown", likeliest: likeliest.outcome }),
      ...(after && consequences(manifest.spec, live, after)),
      commands:
        likeliest.outcome === "panic" && live && isHeadless(live.spec)
          ? [["kubectl", ...options.kubectlFlags, ...toSingleStack]]
          : [],
      notes,
    };
  });
  return { source: source.origin, asOf: source.now(), services };
}

/** Reads all Services or, for a user with fewer rights, those of the manifests' namespaces or names. */
async function readServices(source: Source, { manifests, supplied }: PreflightOptions): Promise<Snapshot> {
  const scope = { kinds: ["Service"], names: [] } as const;
  let cluster = await gather(source, scope, new Set<Input>([...SERVICE_RANGE_EVIDENCE, "ip-addresses"]), supplied);
  if (!isLive(source) || cluster.gap("Service")?.code !== "forbidden") {
    requireSubjects(scope, cluster, source.origin);
    return cluster;
  }
  const namespaces = unique(manifests.map(({ namespace }) => namespace));
  cluster = cluster.with(await Promise.all(namespaces.map((namespace) => source.read({ kind: "Service", namespace }))));
  const unlisted = manifests.filter(({ namespace }) => cluster.gap("Service", namespace));
  const named = await Promise.all(
    unlisted.map(({ namespace, name }) => source.read({ kind: "Service", namespace, name })),
  );
  const gap = named.find((listing) => listing.gap)?.gap;
  if (gap)
    throw new Problem(`${gap.reason} (${originName(source.origin)})`, "Check the context's user and the namespace.");
  return cluster.with(named);
}

/** What could still make the apiserver refuse a change that looks fine. */
function hiddenObstacles(
  manifest: ServiceManifest,
  live: StoredService | undefined,
  after: ServiceSpec,
  cluster: Snapshot,
): string[] {
  const { ips, nodePorts } = newClaims(live?.spec, after);
  const unusual = nodePorts.filter((port) => port < USUAL_NODE_PORTS.first || port > USUAL_NODE_PORTS.last).map(String);
  const ambiguous = live && ambiguousPort(manifest.spec, live);
  const gap = cluster.coversAllNamespaces("Service")
    ? undefined
    : cluster.reads().find(({ kind }) => kind === "Service")?.gap;
  return [
    ips.length > 0 &&
      !serviceRanges(cluster) &&
      `it is refused if ${listed(ips)} lies outside the Service range (pass --service-cidr)`,
    unusual.length > 0 &&
      `node port ${listed(unusual)} is refused unless the apiserver has a wider range than the usual 30000 to 32767`,
    gap &&
      isReadFailure(gap) &&
      ips.length + nodePorts.length > 0 &&
      `it is refused if a Service that you may not list holds ${listed([...ips, ...nodePorts.map(String)])}`,
    ambiguous !== undefined &&
      `kubectl merges ports by number alone, so a change to port ${ambiguous} can hit the entry of another protocol; kubectl apply --server-side keeps them apart`,
  ].filter((doubt) => typeof doubt === "string");
}

function caveats(
  { namespace }: PlacedManifest,
  live: StoredService | undefined,
  cluster: Snapshot,
  source: Source,
): string[] {
  if (live?.lastApplied) return [];
  if (live) {
    const unapplied = "it has no last-applied annotation, so apply removes nothing from it";
    return [isLive(source) ? unapplied : `${unapplied}. A snapshot leaves that annotation out`];
  }
  return cluster.gap("Service", namespace)?.code === "not-in-input"
    ? ["the input has no Service of its namespace, so it is taken to be new"]
    : [];
}
