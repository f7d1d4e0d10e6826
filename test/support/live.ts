import assert from "node:assert/strict";
import yaml from "js-yaml";
import { waitFor } from "../cluster/processes.ts";
import { parseReport } from "./cli.ts";
import { slice } from "./objects.ts";

/** Gives the built plugin's report on a test cluster. Every object there is new, so the grace periods are turned off. */
export async function liveReport(plane, ...args) {
  return parseReport(await plane.plugin(["--grace=0", ...args, "-o", "json"]));
}

export const namespace = (name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

/** The apiserver wants an image for each container, and a whole reference to each owner. */
export function acceptable(object) {
  if (object.kind !== "Pod") return object;
  const { metadata, spec } = object;
  const ownerReferences = metadata.ownerReferences.map((owner) => ({ ...owner, apiVersion: "apps/v1", uid: "1" }));
  const containers = spec.containers.map((container) => ({ image: "localhost/app", ...container }));
  return { ...object, metadata: { ...metadata, ownerReferences }, spec: { ...spec, containers } };
}

/** Creates objects on a control plane on loopback. The apiserver ignores a new pod's status, so that is set afterwards. */
export async function createWithStatus(plane, ...objects) {
  await plane.create(...objects);
  for (const { kind, metadata, status } of objects) {
    if (kind !== "Pod") continue;
    await plane.api.request("PATCH", `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, {
      status,
    });
  }
}

export const shippedRoles = async (plane) => yaml.loadAll((await plane.plugin(["rules", "--role"])).stdout);

/** Creates a ClusterRole and a Role of one name, and binds both to a user. */
export async function bind(plane, user, roles) {
  const bindings = roles.map(({ apiVersion, kind, metadata }) => ({
    apiVersion,
    kind: `${kind}Binding`,
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: metadata.name },
    subjects: [{ kind: "User", name: user }],
  }));
  await plane.create(...roles, ...bindings);
  const probe = ["auth", "can-i", "get", "configmaps/kube-proxy", "-n", "kube-system", `--context=${user}`];
  await waitFor("the role", async () => (await plane.tryKubectl(probe)).code === 0);
}

/** Gives the user `limited` these rules, in one namespace or everywhere, in place of those of an earlier call. */
export async function grant(plane, rules, inNamespace) {
  await plane.kubectl(["delete", "clusterroles,clusterrolebindings,rolebindings", "-A", "-l", "test=grant"]);
  const metadata = { name: "limited", labels: { test: "grant" } };
  const apiVersion = "rbac.authorization.k8s.io/v1";
  await plane.create(
    { apiVersion, kind: "ClusterRole", metadata, rules },
    {
      apiVersion,
      kind: inNamespace ? "RoleBinding" : "ClusterRoleBinding",
      metadata: { ...metadata, namespace: inNamespace },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "limited" },
      subjects: [{ kind: "User", name: "limited" }],
    },
  );
  const [{ verbs, resources }] = rules;
  const probe = [
    "auth",
    "can-i",
    verbs[0],
    resources[0],
    "--context=limited",
    ...(inNamespace ? ["-n", inNamespace] : []),
  ];
  await waitFor("the role to take effect", async () => (await plane.tryKubectl(probe)).code === 0);
}

/** Live input and kubectl's JSON and YAML of the same objects must give the same findings. */
export async function assertFilesAgree(plane, resources, ...flags) {
  const { findings, asOf } = await liveReport(plane, "all", "-A", ...flags);
  for (const format of ["json", "yaml"]) {
    const input = await plane.kubectl(["get", resources, "-A", "-o", format]);
    const options = { input, env: { KUBECONFIG: plane.workspace.path("absent") } };
    const saved = await plane.plugin(
      ["all", "-f", "-", "--complete", "--grace=0", "--as-of", asOf, "-o", "json", ...flags],
      options,
    );
    assert.deepEqual(parseReport(saved).findings, findings);
  }
  return findings;
}

/** The test apiserver does not write this itself, so without it `default/kubernetes` has no backend. */
export const apiServerSlice = () =>
  slice("kubernetes", ["192.0.2.200"], { manager: "test", ports: [{ name: "https", port: 6443 }] });
