// Traefik's own kind of route. Its rules are not replayed, so all that is read is which requests it may take.
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import type { Shape } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

const HOST_MATCHER = /\bHost\([^)]*\)/g;

/** The hosts to which a rule is limited. It is empty if the rule may take any. */
function readHosts(raw: unknown): string[] {
  const rule = text.read(raw) ?? "";
  const isLimited = !rule.includes("!") && rule.split("||").every((alternative) => /\bHost\(/.test(alternative));
  return isLimited
    ? (rule.match(HOST_MATCHER) ?? []).flatMap((matcher) => matcher.match(/(?<=[`"])[\w*.-]+(?=[`"])/g) ?? [])
    : [];
}

/** The rest of a rule can name a header and its secret value. */
const hostsOfRule: Shape<string[]> = {
  read: readHosts,
  save: (raw) =>
    readHosts(raw)
      .map((host) => `Host(\`${host}\`)`)
      .join(" || ") || undefined,
};

export type IngressRoute = ObjectOf<typeof IngressRoute>;
export const IngressRoute = resource({
  ...POLICY_OR_ROUTE,
  isAddOn: true,
  group: "traefik.io",
  versions: ["v1alpha1"],
  kind: "IngressRoute",
  apiName: "ingressroutes",
  isNamespaced: true,
  singular: "IngressRoute",
  plural: "IngressRoutes",
  shape: object({
    metadata: briefMetadata,
    spec: object({ entryPoints: list(requiredText), routes: list(object({ match: hostsOfRule })) }),
  }),
  slim: ({ metadata, spec }) => ({
    kind: "IngressRoute",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    hosts: spec.routes.flatMap(({ match }) => match),
    takesAnyHost: spec.routes.some(({ match }) => match.length === 0),
    /** Empty for all. */
    entryPoints: spec.entryPoints,
  }),
});
