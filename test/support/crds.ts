// Minimal CustomResourceDefinitions, so that a real apiserver serves the kinds of CNIs, load balancers and policies.
import {
  CALICO_GLOBAL_SETS,
  CALICO_HOST_ENDPOINTS,
  CALICO_SETS,
  CALICO_TIERS,
} from "../../src/resources/calico/policy-parts.ts";
import { CiliumCIDRGroup } from "../../src/resources/cilium/policies.ts";
import { RESOURCES } from "../../src/resources/index.ts";
import type { Resource } from "../../src/resources/resource.ts";
import type { Api } from "../cluster/api.ts";
import { waitFor } from "../cluster/processes.ts";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

export const ADD_ONS: readonly Resource[] = RESOURCES.filter(({ isAddOn }) => isAddOn);

/** The kinds that are no policies, but that policies refer to. */
export const PARTS_OF_POLICIES: readonly Resource[] = [
  ...[CALICO_TIERS, CALICO_SETS, CALICO_GLOBAL_SETS, CALICO_HOST_ENDPOINTS].flat(),
  CiliumCIDRGroup,
];

export const addOnsOf = (...groups: string[]): Resource[] => ADD_ONS.filter(({ group }) => groups.includes(group));

/** It accepts any fields, and has no status subresource, so one request writes a whole object. */
function definitionOf({ group, versions, kind, apiName, isNamespaced }: Resource): object {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // The apiserver asks for this annotation in the groups of Kubernetes' own projects.
    metadata: { name: `${apiName}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, for tests" } },
    spec: {
      group,
      names: { kind, plural: apiName },
      scope: isNamespaced ? "Namespaced" : "Cluster",
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
    },
  };
}

/** Returns once the apiserver shows each resource in discovery and can list it. */
export async function installDefinitions(api: Api, resources: readonly Resource[]): Promise<void> {
  for (const resource of resources) await api.request("POST", DEFINITIONS, definitionOf(resource));
  for (const { apiVersion, apiName } of resources) {
    await waitFor(`the apiserver to serve ${apiName} in ${apiVersion}`, async () => {
      const list = await api.request("GET", `/apis/${apiVersion}/${apiName}?limit=1`).catch(() => undefined);
      return list !== undefined && (await api.request("GET", "/apis")).includes(`"${apiVersion}"`);
    });
  }
}

/** Deletes the definitions with their objects, and returns once discovery no longer shows their groups. */
export async function removeDefinitions(api: Api, resources: readonly Resource[]): Promise<void> {
  await api.delete(resources.map(({ apiName, group }) => `${DEFINITIONS}/${apiName}.${group}`));
  await waitFor("the definitions to go", async () => {
    const remaining = (await api.request("GET", DEFINITIONS)) + (await api.request("GET", "/apis"));
    return resources.every(({ group }) => !remaining.includes(`"${group}"`));
  });
}
