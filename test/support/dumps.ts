// The layouts of other tools' dumps, as { path: content }.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import yaml from "js-yaml";
import tar from "tar-stream";
import { groupBy } from "../../src/util/collections.ts";
import { pod } from "./objects.ts";
import { resourceOfRaw } from "./snapshots.ts";

export const asYAML = (value) =>
  yaml.dump(value, { sortKeys: true, noArrayIndent: true, noRefs: true, skipInvalid: true });
export const untyped = (item) => ({ ...item, kind: undefined, apiVersion: undefined });
export const typedList = (kind, items, apiVersion = items[0]?.apiVersion ?? "v1") => ({
  apiVersion,
  kind: `${kind}List`,
  items: items.map(untyped),
});

/** A log that would give a finding if it were taken for objects. */
export const MISLEADING_LOG = `${JSON.stringify(pod("from-a-log", ["not an IP"]))}\n{"broken": \0`;

const lists = (objects) =>
  groupBy(objects, ({ kind, metadata }) => `${kind} ${metadata.namespace}`).map((items) => ({
    group: resourceOfRaw(items[0]).group,
    resource: resourceOfRaw(items[0]).apiName,
    kind: items[0].kind,
    namespace: items[0].metadata.namespace,
    items,
  }));

export function mustGather(objects) {
  const files = {
    timestamp: "2025-06-10 12:00:00 +0000 UTC",
    "event-filter.html": "<html>kind: Pod</html>",
    "namespaces/default/default.yaml": "apiVersion: v1\nkind: Namespace\n",
    "namespaces/default/core/limitranges.yaml": "apiVersion: v1\nitems:\n- kind: LimitRange\n broken",
    "etcd_info/member_list.json": '{"members": [',
  };
  for (const { group, resource, kind, namespace, items } of lists(objects)) {
    if (namespace)
      files[`namespaces/${namespace}/${group || "core"}/${resource}.yaml`] =
        `---\n${asYAML({ ...typedList(kind, items), items })}`;
    for (const item of items) {
      const { name } = item.metadata;
      if (!namespace) files[`cluster-scoped-resources/${group || "core"}/${resource}/${name}.yaml`] = asYAML(item);
      if (kind !== "Pod") continue;
      files[`namespaces/${namespace}/pods/${name}/${name}.yaml`] = asYAML(item);
      files[`namespaces/${namespace}/pods/${name}/main/main/logs/current.log`] = MISLEADING_LOG;
    }
  }
  return inFolder("must-gather.local.123/quay-io-sha256-abc", files);
}

export function supportBundle(objects, { isOld = false, more = {} } = {}) {
  const files = {
    "version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n",
    "analysis.json": '[{"name": "a check", "involvedObject": {"kind": "Pod"}}]',
    "cluster-info/cluster_version.json": '{"info": {"gitVersion": "v1.21.2"}, "string": "v1.21.2"}',
    "cluster-resources/deployments/default.json": '[{"metadata": {"name": "web"}}]',
    "cluster-resources/resources.json": '[{"groupVersion": "v1", "metadata": {}, "resources": [{"kind": "Pod"}]}]',
    "cluster-resources/pods/logs/default/web/main.txt": MISLEADING_LOG,
  };
  for (const { resource, kind, namespace, items } of lists(objects)) {
    const content = isOld ? items.map(untyped) : typedList(kind, items);
    files[`cluster-resources/${resource}${namespace ? `/${namespace}` : ""}.json`] = JSON.stringify(
      content,
      undefined,
      2,
    );
  }
  return inFolder("support-bundle-2025-06-10T12_00_00", { ...files, ...more });
}

export function filePerObject(objects) {
  const pathOf = (item) => {
    const { group, apiName } = resourceOfRaw(item);
    const { namespace, name } = item.metadata;
    const top = namespace ? `namespaces/${namespace}` : "cluster-scoped-resources";
    return `${top}/${group || "core"}/${apiName}/${name}.yaml`;
  };
  return Object.fromEntries(objects.map((item) => [pathOf(item), asYAML(item)]));
}

/** Its tool writes "null" for null and for empty text, and makes every list a plain one. */
export function rancherBundle(objects) {
  const files = {};
  for (const { resource, namespace, items } of lists(objects)) {
    const withEmptyFields = items.map((item) => ({ ...item, metadata: { ...item.metadata, deletionTimestamp: null } }));
    const content = { apiVersion: "v1", items: withEmptyFields, kind: "List", metadata: { continue: "" } };
    const mangled = JSON.parse(JSON.stringify(content), (_, value) =>
      value === null || value === "" ? "null" : value,
    );
    const top = namespace ? `namespaced/${namespace}` : "cluster";
    files[`yamls/${top}/${items[0].apiVersion}/${resource}.yaml`] = asYAML(mangled);
  }
  files["yamls/namespaced/longhorn-system/longhorn.io/v1beta2/nodes.yaml"] = "apiVersion: v1\nitems: []\nkind: List\n";
  return inFolder("supportbundle_2025-06-10T12-00-00Z", files);
}

export function sonobuoyResults(objects, { isOld = false } = {}) {
  const files = {
    "serverversion.json": '{"major": "1", "minor": "21", "gitVersion": "v1.21.2"}',
    "resources/cluster/metrics.k8s.io_v1beta1_nodes.json": '[{"metadata": {"name": "n9"}, "usage": {}}]',
    "podlogs/sonobuoy/e2e/logs/e2e.txt": `STEP: created ${MISLEADING_LOG}`,
  };
  for (const { group, resource, kind, namespace, items } of lists(objects)) {
    const name = isOld ? `${kind}s` : `${group || "core"}_v1_${resource}`;
    const content = isOld ? items.map(untyped) : { ...typedList(kind, items), items };
    files[`resources/${namespace ? `ns/${namespace}` : "cluster"}/${name}.json`] = JSON.stringify(content);
  }
  return files;
}

export function ciliumSysdump(objects) {
  const time = "20250610-120000";
  const files = {
    [`k8s-version-${time}.txt`]: 'version.Info{Major:"1", Minor:"21", GitVersion:"v1.21.2"}',
    [`k8s-pods-${time}.txt`]: "NAMESPACE   NAME    READY\ndefault     web-1   1/1\n",
    [`k8s-metrics-${time}.yaml`]: '# HELP up\nup{kind="Pod"} 1\n',
    [`logs-cilium-abcde-cilium-agent-${time}.log`]: MISLEADING_LOG,
  };
  for (const items of groupBy(objects, ({ kind }) => kind))
    files[`k8s-${resourceOfRaw(items[0]).apiName}-${time}.yaml`] = asYAML(typedList(items[0].kind, items));
  return inFolder(`cilium-sysdump-${time}`, files);
}

/** It holds every node, but only some pods and no Services. */
export function insightsArchive(objects, extension) {
  const network = {
    metadata: { name: "cluster", uid: "u" },
    status: { clusterNetwork: [{ cidr: "10.244.0.0/16" }, { cidr: "fd00::/16" }] },
  };
  const files = { [`config/network${extension}`]: JSON.stringify(network) };
  for (const item of objects.filter(({ kind }) => kind === "Node" || kind === "Pod")) {
    const { namespace, name } = item.metadata;
    files[`config/${namespace ? `pod/${namespace}` : "node"}/${name}${extension}`] = JSON.stringify(untyped(item));
  }
  return files;
}

const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

export function writeTree(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export function tarOf(files, header = {}) {
  const pack = tar.pack();
  pack.entry({ name: "a-link.json", type: "symlink", linkname: "/absent" });
  for (const [name, content] of Object.entries(files)) pack.entry({ name, ...header }, content);
  pack.finalize();
  return buffer(pack);
}

export const archiveOf = async (files) => gzipSync(await tarOf(files));

export function zipOf(files, options = {}) {
  const contents = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(contents), options));
}

/** What a report says was not read, as one text. */
export const unreadIn = ({ unread }) => unread.map(({ reason }) => reason).join("; ");
