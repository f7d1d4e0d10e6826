// Names as people write them: web, pod/web, shop/web, pod/shop/web, web.shop and web.shop.svc.cluster.local.
import { isCluster, isInPlace, type Source } from "../model/source.ts";
import { canonicalName } from "../replay/dns/names.ts";
import { hostnameOf, Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import { mainKindOf, type Resource, type SlimObject } from "../resources/resource.ts";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { namespaceName } from "./args/values.ts";

/** What the flags say about namespaces. */
export interface NamespaceFlags {
  readonly namespace?: string;
  readonly "all-namespaces"?: boolean;
}

/** The object that a DNS name stands for. */
interface InDNS extends Required<Named> {
  /** For a pod, the headless Service under which it has this name. */
  readonly subdomain?: string;
}

/** Splits `pod/web` at its first slash. A word without a slash is all name. */
export function splitTypeAndName(word: string): { type?: string; name: string } {
  const slash = word.indexOf("/");
  return slash === -1 ? { name: word } : { type: word.slice(0, slash), name: word.slice(slash + 1) };
}

/** Reads `NAME` or `NAMESPACE/NAME`. What dots mean depends on the cluster, so they are left to `resolveNames`. */
export function parseName(resource: Resource, text: string, flags: NamespaceFlags): Named {
  // A pool is named as reports show it, which can be by a CIDR. Its name never goes into a request.
  if (mainKindOf(resource).isDerived && text !== "") return { name: text };
  const object = splitName(resource, text);
  if (!object) {
    const forms = resource.isNamespaced ? "NAME or NAMESPACE/NAME" : "NAME";
    throw new Problem(
      `${quoted(text)} is not a name`,
      `Name a ${resource.singular} as ${forms}, and give a file with -f.`,
    );
  }
  return agreeingWithFlag(object, text, flags);
}

/** Gives nothing unless each part can be one segment of an API path. */
export function splitName(resource: Resource, text: string): Named | undefined {
  const { type: namespace, name } = splitTypeAndName(text);
  if (["", ".", ".."].includes(name) || name.includes("/")) return undefined;
  if (namespace === undefined) return { name };
  return resource.isNamespaced && isLabel(namespace) ? { namespace, name } : undefined;
}

/** As in kubectl, -A overrides -n. */
function contradictsFlag({ namespace }: Named, flags: NamespaceFlags): boolean {
  if (namespace === undefined || flags.namespace === undefined || flags["all-namespaces"]) return false;
  return namespace !== flags.namespace;
}

/** Refuses a namespace in a name that is not the one of -n. */
export function agreeingWithFlag(object: Named, text: string, flags: NamespaceFlags): Named {
  if (!contradictsFlag(object, flags)) return object;
  throw new Problem(
    `${quoted(text)} names the namespace ${quoted(object.namespace ?? "")}, but -n names ${quoted(flags.namespace ?? "")}`,
    "Leave out -n, or the namespace in the name.",
  );
}

/** Gives each name its namespace. One that stays without any is to be looked for in all of them. */
export async function resolveNames(
  resource: Resource,
  written: readonly Named[],
  flags: NamespaceFlags,
  source: Source,
): Promise<Named[]> {
  if (!resource.isNamespaced) return [...written];
  const usualNamespace = flags["all-namespaces"] ? undefined : (flags.namespace ?? source.namespace);

  async function resolve(object: Named): Promise<Named> {
    if (object.namespace !== undefined) return object;
    const literal = { namespace: usualNamespace, name: object.name };
    const meant =
      resource === Pod ? await podMeant(literal, flags, source) : await serviceMeant(resource, literal, source);
    return meant ? agreeingWithFlag({ namespace: meant.namespace, name: meant.name }, object.name, flags) : literal;
  }
  return Promise.all(written.map(resolve));
}

/** No Service of a cluster has a dot in its name, but one in a file can. */
async function serviceMeant(resource: Resource, literal: Named, source: Source): Promise<InDNS | undefined> {
  const service = resource === Service ? serviceInDNS(literal.name) : undefined;
  if (!service || isCluster(source)) return service;
  return (await lookUp(Service, literal, source))?.length ? undefined : service;
}

/** A pod's own name can hold dots, so that reading comes first. */
async function podMeant(literal: Named, flags: NamespaceFlags, source: Source): Promise<InDNS | undefined> {
  const meant = podInDNS(literal.name);
  if (!meant) return undefined;
  const literalPods = await lookUp(Pod, literal, source);
  if (literalPods === undefined || literalPods.length > 0) return undefined;

  const pods = await lookUp(Pod, meant, source);
  // The run itself reads the pod again, and reports the failure.
  if (pods === undefined) return meant;
  if (pods.length > 0) return pods.some((pod) => answersTo(pod, meant)) ? meant : undefined;

  // Neither exists. The error is about the second reading only if that has a namespace with pods.
  return !contradictsFlag(meant, flags) && (await hasPods(meant.namespace, source)) ? meant : undefined;
}

/** Shows that a word is a namespace, also in files and to a user who may not read namespaces. */
export async function hasPods(namespace: string, source: Source): Promise<boolean> {
  const { objects } = await source.read({ resource: Pod, namespace, limit: 1 });
  return objects.some((pod) => pod.namespace === namespace);
}

function answersTo(pod: Pod, { name, subdomain }: InDNS): boolean {
  return subdomain === undefined || (hostnameOf(pod) === name && (pod.dns.subdomain ?? subdomain) === subdomain);
}

/** The objects of this name that the user may see. Undefined if the read failed. */
export async function lookUp<T extends SlimObject>(
  resource: Resource<T>,
  { namespace, name }: Named,
  source: Source,
): Promise<T[] | undefined> {
  const list = await source.read({ resource, namespace, listedName: name });
  const mayGet = list.gap?.code === "forbidden" && namespace !== undefined;
  const { objects, gap } = mayGet ? await source.read({ resource, namespace, name }) : list;
  if (gap?.code === "failed" && isCluster(source)) return undefined;
  return objects.filter((object) => isInPlace(object, { namespace, name })) as T[];
}

/** Reads `SERVICE.NAMESPACE`, which `.svc` and any cluster domain may follow. A pod's name in it gives its Service. */
export function serviceInDNS(text: string): InDNS | undefined {
  const labels = dnsLabels(text);
  const [name, namespace] = labels[2] !== "svc" && labels[3] === "svc" ? labels.slice(1) : labels;
  const hasForm = labels.length === 2 || labels[2] === "svc" || labels[3] === "svc";
  return hasForm && name !== undefined && namespace !== undefined ? { namespace, name } : undefined;
}

/** Reads `POD.NAMESPACE`, or `POD.SERVICE.NAMESPACE`, which `.svc` and any cluster domain may follow. */
export function podInDNS(text: string): InDNS | undefined {
  const [name, second, third, fourth] = dnsLabels(text);
  const hasForm = fourth === undefined ? third !== "svc" : fourth === "svc";
  if (name === undefined || second === undefined || !hasForm) return undefined;
  return third === undefined ? { namespace: second, name } : { namespace: third, name, subdomain: second };
}

/** Gives none if the text is no DNS name. Case and a final dot make no difference. */
function dnsLabels(text: string): string[] {
  const labels = canonicalName(text).split(".");
  return labels.every(isLabel) ? labels : [];
}

function isLabel(text: string): boolean {
  return namespaceName.parse(text) !== undefined;
}

/** How a scope holds these objects: by their namespace if they share one, and otherwise each with its own. */
export function asScope(objects: readonly Named[]): { namespace?: string; names: string[] } {
  const namespace = objects[0]?.namespace;
  const sharesNamespace = objects.every((object) => object.namespace === namespace);
  const names = objects.map((object) => (sharesNamespace ? object.name : qualifiedName(object)));
  return { namespace: sharesNamespace ? namespace : undefined, names: [...new Set(names)] };
}
