import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { oncePerSnapshot } from "../fact.ts";

/**
 * Whether a pod that was not read does not exist. Files do not say whether they were saved with `-A`. They are taken to
 * be if they go beyond the two namespaces that `kubectl cluster-info dump` saves, and have pods wherever an
 * EndpointSlice names one.
 */
export const seemsToHoldAllPods = oncePerSnapshot((cluster): boolean => {
  if (cluster.coversAllNamespaces(Pod)) return true;
  if (cluster.supplied.knowsCoverage || cluster.failureOf(Pod)) return false;
  const hasSystemObjects = cluster.gap(Service)
    ? !cluster.gap(Pod, "kube-system")
    : cluster.get(Service, "kubernetes", "default");
  const hasOtherNamespace = cluster.all(Pod).some(({ namespace }) => !["default", "kube-system"].includes(namespace));
  const namesUnreadPods = ({ namespace, endpoints }: EndpointSlice): boolean =>
    cluster.gap(Pod, namespace) !== undefined && endpoints.some(({ podName }) => podName !== undefined);
  const hasAllSlices = cluster.coversAllNamespaces(EndpointSlice) || !cluster.holdsAny(EndpointSlice);
  return (
    Boolean(hasSystemObjects) && hasOtherNamespace && hasAllSlices && !cluster.all(EndpointSlice).some(namesUnreadPods)
  );
});
