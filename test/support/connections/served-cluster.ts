// The routes of a fake server that serves a list of objects as an apiserver would, for every kind that the plugin knows.
import { parseLabelSelector } from "../../../src/replay/apiserver/label-selector.ts";
import { RESOURCES } from "../../../src/resources/index.ts";
import { resourceOfRaw } from "../snapshots.ts";
import { page } from "./fake-server.ts";

const SERVED = RESOURCES.filter(({ group, isDerived }) => !isDerived && group !== "network-inspect");

const baseOf = ({ group, versions }) => (group === "" ? `/api/${versions[0]}` : `/apis/${group}/${versions[0]}`);

function matches(object, query) {
  const fields = query.get("fieldSelector")?.split(",") ?? [];
  const hasField = (text) => {
    const [path, value] = text.split("=");
    return (path.split(".").reduce((inner, key) => inner?.[key], object) ?? "") === value;
  };
  const labels = query.get("labelSelector");
  return fields.every(hasField) && (!labels || parseLabelSelector(labels)(object.metadata.labels ?? {}));
}

/** Makes a list look long, so that it is read as a large cluster's is: narrowly, and from the cache. */
function asIfLarge(kind, items, query) {
  const limit = query.get("limit");
  if (limit === "100" && items.length > 100) return page(kind, items.slice(0, 100), "rest");
  if (limit !== "50" || items.length === 0) return page(kind, items);
  const metadata = { resourceVersion: "7", continue: "rest", remainingItemCount: 5000 };
  return { ...page(kind, items.slice(0, 1)), metadata };
}

/** `without` names kinds, and `withoutGroup` an API group, that the server does not serve. */
export function servedCluster(objects, { without = [], withoutGroup = undefined, metrics = "", isLarge = false } = {}) {
  const served = SERVED.filter(({ kind, group }) => !without.includes(kind) && group !== withoutGroup);
  const namespaces = new Set([
    "default",
    "kube-system",
    ...objects.flatMap(({ metadata }) => metadata.namespace ?? []),
  ]);
  const groups = [...new Set(served.map(({ group }) => group))].map((name) => ({
    name,
    versions: served.filter(({ group }) => group === name).map(({ versions }) => ({ version: versions[0] })),
  }));
  const routes = {
    "/version": () => ({ gitVersion: "v1.34.3" }),
    "/apis": () => ({ groups }),
    "/metrics": (_, response) => response.end(metrics),
  };
  for (const resource of served) {
    const { apiName, kind, isNamespaced } = resource;
    const base = baseOf(resource);
    const ofKind = objects.filter((object) => resourceOfRaw(object) === resource);
    const listing = (some) => (query) => {
      const items = some.filter((object) => matches(object, query));
      return isLarge && ["Pod", "IPAddress"].includes(kind) ? asIfLarge(kind, items, query) : page(kind, items);
    };
    routes[base] = () => ({
      resources: served.filter((each) => baseOf(each) === base).map((each) => ({ name: each.apiName })),
    });
    routes[`${base}/${apiName}`] = listing(ofKind);
    for (const namespace of isNamespaced ? namespaces : []) {
      routes[`${base}/namespaces/${namespace}/${apiName}`] = listing(
        ofKind.filter(({ metadata }) => metadata.namespace === namespace),
      );
    }
    for (const object of ofKind) {
      const { namespace, name } = object.metadata;
      routes[`${base}${isNamespaced ? `/namespaces/${namespace}` : ""}/${apiName}/${name}`] = () => object;
    }
  }
  for (const name of namespaces)
    routes[`/api/v1/namespaces/${name}`] = () => ({ kind: "Namespace", metadata: { name } });
  return routes;
}
