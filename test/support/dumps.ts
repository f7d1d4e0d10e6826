// The layouts of other tools' dumps, as { path: content }.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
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
    "namespaces/default/apps/deployments.yaml": "apiVersion: apps/v1\nitems:\n- kind: Deployment\n broken",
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

const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

export function writeTree(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export function tarOf(files) {
  const pack = tar.pack();
  pack.entry({ name: "a-link.json", type: "symlink", linkname: "/absent" });
  for (const [name, content] of Object.entries(files)) pack.entry({ name }, content);
  pack.finalize();
  return buffer(pack);
}

export const archiveOf = async (files) => gzipSync(await tarOf(files));
