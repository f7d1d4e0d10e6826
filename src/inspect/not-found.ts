// The error for a named object that is not there, and the search for what was probably meant.
import { MAX_NARROW_READS } from "../inputs/input.ts";
import { type Origin, originName, type Query, type Source } from "../model/source.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import { kindsOf, mainKindOf, type Resource, type SlimObject } from "../resources/resource.ts";
import { unique, uniqueBy } from "../util/collections.ts";
import { nearestWord } from "../util/nearest-word.ts";
import { Problem } from "../util/problem.ts";
import { listed, quoted } from "../util/words.ts";
import { isInNamespace } from "./scope.ts";

/** A near name is looked for among this many objects, because a typo must not cost a list of a huge namespace. */
const SAMPLE_SIZE = 500;

/** Named objects are not there. Whoever catches it can ask `searchFor` what was meant. */
export class NotFound extends Problem {
  readonly missing: readonly Named[];

  constructor({ message, nextStep }: Problem, missing: readonly Named[]) {
    super(message, nextStep);
    this.missing = missing;
  }
}

/** One object was asked for, and several namespaces have one of that name. */
export class SeveralFound extends Problem {
  readonly found: readonly Named[];

  constructor({ singular }: Resource, name: string, found: readonly Named[]) {
    const namespaces = listed(found.map(({ namespace = "" }) => quoted(namespace)));
    super(`there is a ${singular} ${quoted(name)} in namespaces ${namespaces}`, "Choose one with -n.");
    this.found = found;
  }
}

/** What there is in place of an object that was not found. */
export interface Miss {
  readonly asked: Named;
  /** The objects of the same name in other namespaces. */
  readonly elsewhere: readonly Named[];
  /** An object with a similar name, if no other namespace has the same one. */
  readonly near?: Named;
}

/** The plain error, which needs no further read. An object without a namespace was looked for in all of them. */
export function notFound(resource: Resource, missing: readonly Named[], origin: Origin): NotFound {
  const [namespace, ...others] = unique(missing.map((object) => object.namespace));
  const sharesNamespace = namespace !== undefined && others.length === 0;
  const names = missing.map((object) => quoted(sharesNamespace ? object.name : qualifiedName(object)));
  const where = sharesNamespace ? `namespace ${quoted(namespace)} of ${originName(origin)}` : originName(origin);
  const what = `${missing.length === 1 ? resource.singular : resource.plural} ${listed(names)} not found in ${where}`;
  const nextStep = namespace === undefined ? "Check the name." : "Check the name and the namespace.";
  return new NotFound(new Problem(what, nextStep), missing);
}

/** The error for one object that is not there. It says which other namespaces have that name, or offers a near one. */
export async function notFoundAnywhere(resource: Resource, object: Named, source: Source): Promise<Problem> {
  const asked = { name: object.name, namespace: resource.isNamespaced ? object.namespace : undefined };
  const misses = await searchFor(resource, [asked], source);
  const [meant] = misses.flatMap((miss) => probablyMeant(miss) ?? []);
  if (!meant) return notFound(resource, [asked], source.origin);
  const operand = `${resource.kind.toLowerCase()}/${qualifiedName(meant)}`;
  return new Problem(missesInWords(resource, misses, source.origin), `Did you mean ${operand}?`);
}

/** Looks for what each name may have meant. A read that is forbidden or fails only leaves less to offer. */
export function searchFor(resource: Resource, missing: readonly Named[], source: Source): Promise<Miss[]> {
  const mayRead = !mainKindOf(resource).isDerived && missing.length <= MAX_NARROW_READS;
  const read = async (query: Query): Promise<readonly SlimObject[]> => (mayRead ? readEveryKind(query, source) : []);

  async function search(asked: Named): Promise<Miss> {
    const { name, namespace } = asked;
    const sameName = namespace === undefined ? [] : await read({ resource, listedName: name });
    const elsewhere = uniqueBy(sameName, qualifiedName)
      .filter((object) => object.name === name && object.namespace !== namespace)
      .sort((a, b) => (qualifiedName(a) < qualifiedName(b) ? -1 : 1));
    if (elsewhere.length > 0) return { asked, elsewhere };

    const sample = await read({ resource, namespace, limit: SAMPLE_SIZE });
    const neighbours = sample.filter((object) => isInNamespace({ namespace }, object) && object.name !== name);
    return { asked, elsewhere, near: nearestObject(name.toLowerCase(), neighbours) };
  }
  return Promise.all(missing.map(search));
}

/** The objects of all the kinds that the query's resource stands for, as far as they can be read. */
export async function readEveryKind(query: Query, source: Source): Promise<SlimObject[]> {
  const listings = kindsOf(query.resource).map((resource) =>
    source.read({ ...query, resource, namespace: resource.isNamespaced ? query.namespace : undefined }),
  );
  return (await Promise.all(listings)).flatMap(({ objects }) => objects);
}

/** A name with a domain is near to the same name without one, as a node can have either. */
function nearestObject(typed: string, objects: readonly Named[]): Named | undefined {
  const differsInDomain = ({ name }: Named): boolean => name.startsWith(`${typed}.`) || typed.startsWith(`${name}.`);
  const names = objects.map(({ name }) => name);
  const nearest = nearestWord(typed, names);
  return objects.find(differsInDomain) ?? objects.find(({ name }) => name === nearest);
}

export function probablyMeant({ elsewhere, near }: Miss): Named | undefined {
  return elsewhere[0] ?? near;
}

/** The clause for an error: what was not found, and what there is instead. */
export function missesInWords(resource: Resource, misses: readonly Miss[], origin: Origin): string {
  const missing = misses.map(({ asked }) => asked);
  const { message } = notFound(resource, missing, origin);
  const [first] = misses;
  if (misses.length === 1 && first && first.elsewhere.length > 0) {
    const namespaces = listed(first.elsewhere.map(({ namespace = "" }) => quoted(namespace)));
    const holders = first.elsewhere.length === 1 ? `namespace ${namespaces} has` : `namespaces ${namespaces} have`;
    return `${message}, but ${holders} one`;
  }
  const offers = unique(misses.flatMap(({ elsewhere, near }) => (near ? [near] : elsewhere)).map(qualifiedName));
  if (offers.length === 0) return message;
  return `${message}, but there ${offers.length === 1 ? "is" : "are"} ${listed(offers.map(quoted))}`;
}
