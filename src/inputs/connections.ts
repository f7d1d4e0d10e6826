// What a trace reads besides the inputs of the rules. `snapshot` saves all of it, and the role allows all of it.
import { lacksProxyPod } from "../connections/nodes/absent-agents.ts";
import { policyObjects } from "../facts/policies/objects.ts";
import { routeObjects } from "../facts/routes/objects.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { Node } from "../resources/core/node.ts";
import { Service } from "../resources/core/service.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { kindsOf } from "../resources/resource.ts";
import { AGENTS_OF_SUBJECTS } from "./agents.ts";
import { nameInputs } from "./dns.ts";
import type { Input, Progress } from "./input.ts";
import { proxyModeEvidence } from "./kube-proxy.ts";
import { policyInputs } from "./policies.ts";
import { proxyInputs, routeInputs } from "./routes.ts";
import { servicesOfAllNamespaces } from "./services.ts";

const always = (): boolean => true;

/** A rule can stay quiet without the DNS settings, but a trace would vouch for an answer that they can change. */
export const FOR_NAMES: readonly Input[] = nameInputs(always, [servicesOfAllNamespaces]).map((input) =>
  input.resource === ConfigMap ? { ...input, onlyAddsEvidence: undefined } : input,
);

/** With a host, the routes of other hosts may be left out. */
export function forRoutes(host?: string): Input[] {
  const routes = routeInputs(always, [], host);
  return [...routes, ...proxyInputs(always, routes)];
}

/** A route of any namespace can claim a host that a pod dials. Without a route, no proxy bears on one namespace. */
const allRoutes = routeInputs(always, []);
const mayMeetProxy = ({ scope, cluster }: Progress): boolean =>
  scope.namespace === undefined || routeObjects(cluster).length > 0;
const routesInScope = [...allRoutes, ...proxyInputs(mayMeetProxy, allRoutes)];

/** For the nodes and Services that are the subjects of a run. */
export const FOR_NODES: readonly Input[] = [
  ...AGENTS_OF_SUBJECTS,
  // kube-proxy's settings show where it opens node ports, whom it spares a Local policy, and that it ought to run.
  ...proxyModeEvidence(
    [servicesOfAllNamespaces, ...AGENTS_OF_SUBJECTS],
    ({ subjects, cluster }) =>
      subjects(Service).some(({ isExternallyLocal, nodePorts }) => isExternallyLocal || nodePorts.length > 0) ||
      subjects(Node).some((node) => lacksProxyPod(node, cluster)),
  ),
];

/** The pods of any namespace send their queries for names to kube-system. */
const policiesInScope = connectionPolicyInputs(({ scope }) => [scope.namespace, "kube-system"]);

/** Where there are policies, it also matters whether kube-proxy hides a client's address from them. */
export function connectionPolicyInputs(namespaces: Parameters<typeof policyInputs>[0]): Input[] {
  const policies = policyInputs(namespaces, []);
  const lists = policies.filter(({ resource }) => kindsOf(AnyPolicy).includes(resource));
  const ofProxy = proxyModeEvidence(lists, ({ cluster }) => policyObjects(cluster).length > 0);
  return [...policies, ...ofProxy.map((input) => ({ ...input, onlyAddsEvidence: always }))];
}

export const CONNECTION_INPUTS: readonly Input[] = [...FOR_NAMES, ...routesInScope, ...FOR_NODES, ...policiesInScope];
