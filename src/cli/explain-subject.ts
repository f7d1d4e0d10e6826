// Which object `explain` is asked about.
import type { Source } from "../model/source.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import type { Resource } from "../resources/resource.ts";
import { ROUTE_KINDS } from "../resources/routes/index.ts";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { commandNamed } from "./args/command.ts";
import { nodes } from "./commands/nodes.ts";
import { pods } from "./commands/pods.ts";
import { services } from "./commands/services.ts";
import {
  agreeingWithFlag,
  hasPods,
  lookUp,
  type NamespaceFlags,
  parseName,
  podInDNS,
  resolveNames,
  serviceInDNS,
  splitName,
  splitTypeAndName,
} from "./names.ts";

export interface Subject {
  readonly resource: Resource;
  readonly object: Named;
}

/** The operands, as far as they can be read without a source. A name that gives its namespace needs no type. */
export interface WrittenSubject {
  readonly resource?: Resource;
  readonly object: Named;
}

const SHORT_NAMES: Readonly<Partial<Record<string, string>>> = { Ingress: "ing", Gateway: "gtw" };

/** As in kubectl, a kind may be followed by its group, or by a version and its group. */
function routeKindNamed(word: string): Resource | undefined {
  const [name, ...rest] = word.toLowerCase().split(".");
  return ROUTE_KINDS.find(({ kind, apiName, group, versions }) => {
    const suffixes = ["", group, ...versions.map((version) => `${version}.${group}`)];
    return (
      [kind.toLowerCase(), apiName, SHORT_NAMES[kind] ?? apiName].some((each) => each === name) &&
      suffixes.includes(rest.join("."))
    );
  });
}

/** The kind that a word such as `po` or `services` stands for. */
export function resourceNamed(word: string): Resource | undefined {
  return commandNamed(word, [pods, nodes, services])?.resources[0] ?? routeKindNamed(word);
}

export function parseSubject(operands: readonly string[], flags: NamespaceFlags): WrittenSubject {
  const text = operands.join("/");
  const { type = "", name } = splitTypeAndName(text);
  const resource = resourceNamed(type);
  if (resource) return { resource, object: parseName(resource, name, flags) };

  const object = operands.length === 1 ? splitName(Service, text) : undefined;
  const givesNamespace = (object?.namespace ?? serviceInDNS(text) ?? podInDNS(text)) !== undefined;
  if (object && givesNamespace) return { object };
  throw cannotExplain(operands.join(" "));
}

export async function resolveSubject(written: WrittenSubject, flags: NamespaceFlags, source: Source): Promise<Subject> {
  if (written.resource) return resolveAs(written.resource, written.object, flags, source);
  const text = qualifiedName(written.object);
  const { resource, object } = await serviceOrPod(written.object, flags, source);
  return { resource, object: agreeingWithFlag(object, text, flags) };
}

async function resolveAs(resource: Resource, written: Named, flags: NamespaceFlags, source: Source): Promise<Subject> {
  const [object = written] = await resolveNames(resource, [written], flags, source);
  return { resource, object };
}

/** A name without a type is that of whichever exists. */
async function serviceOrPod(written: Named, flags: NamespaceFlags, source: Source): Promise<Subject> {
  const text = qualifiedName(written);
  const service = { resource: Service, object: serviceInDNS(text) ?? written };
  const asPod = podInDNS(text);
  if (written.namespace === undefined && !asPod) return service;

  const pod = await resolveAs(Pod, written, flags, source);
  if (asPod?.subdomain !== undefined) return pod;

  const [foundServices, foundPods] = await Promise.all([
    lookUp(Service, service.object, source),
    lookUp(Pod, pod.object, source),
  ]);
  // After a failed read, the run itself reads the object again, and reports it if it still cannot.
  const mayBeService = foundServices?.length !== 0;
  const mayBePod = foundPods?.length !== 0;
  if (mayBeService && mayBePod) {
    throw new Problem(`${quoted(text)} could be a Service or a pod`, `Name it as service/${text} or pod/${text}.`);
  }
  if (mayBePod) return pod;
  // The first part of deployment/web is no namespace, and "not found" would be the wrong answer to it.
  if (mayBeService || written.namespace === undefined || (await hasPods(written.namespace, source))) return service;
  throw cannotExplain(text);
}

function cannotExplain(text: string): Problem {
  return new Problem(
    text === "" ? "explain needs an object" : `cannot explain ${quoted(text)}`,
    "Name one as pod/NAME, node/NAME or service/NAME, or an Ingress, a Gateway or a route as in ingress/NAME.",
  );
}
