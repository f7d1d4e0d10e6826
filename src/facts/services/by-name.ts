// The Services of a snapshot, by their names and by their namespaces.
import { oncePerSnapshot } from "../fact.ts";
import { Service } from "../../resources/core/service.ts";
import { indexBy } from "../../util/collections.ts";

export const servicesByName = oncePerSnapshot((cluster) => indexBy(cluster.all(Service), ({ name }) => [name]));

export const servicesByNamespace = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), ({ namespace }) => [namespace]),
);
