import type { Kind } from "../../model/objects.ts";
import { boolean, converted, type FieldType, integer, listOf, mapOf, message, string } from "./wire.ts";

// The fields that sources/decode reads or a snapshot keeps, with their numbers in Kubernetes' protobuf API, which never change.

const time = converted(message({ seconds: [1, integer] }), ({ seconds }) =>
  typeof seconds === "number" ? new Date(seconds * 1000) : undefined,
);
const quantity = converted(message({ text: [1, string] }), ({ text }) => text);

const metadata = message({
  name: [1, string],
  namespace: [3, string],
  uid: [5, string],
  resourceVersion: [6, string],
  creationTimestamp: [8, time],
  deletionTimestamp: [9, time],
  deletionGracePeriodSeconds: [10, integer],
  labels: [11, mapOf(string)],
  annotations: [12, mapOf(string)],
  ownerReferences: [
    13,
    listOf(
      message({
        kind: [1, string],
        name: [3, string],
        uid: [4, string],
        apiVersion: [5, string],
        controller: [6, boolean],
      }),
    ),
  ],
});

const conditions = listOf(
  message({
    type: [1, string],
    status: [2, string],
    lastTransitionTime: [4, time],
    reason: [5, string],
    message: [6, string],
  }),
);

const windowsOptions = message({ hostProcess: [4, boolean] });

const containers = listOf(
  message({
    name: [1, string],
    image: [2, string],
    command: [3, listOf(string)],
    args: [4, listOf(string)],
    ports: [6, listOf(message({ name: [1, string], containerPort: [3, integer], protocol: [4, string] }))],
    env: [
      7,
      listOf(
        message({ name: [1, string], valueFrom: [3, message({ fieldRef: [1, message({ fieldPath: [2, string] })] })] }),
      ),
    ],
    volumeMounts: [9, listOf(message({ mountPath: [3, string] }))],
    securityContext: [15, message({ windowsOptions: [10, windowsOptions] })],
    restartPolicy: [24, string],
  }),
);

const containerStatuses = listOf(message({ name: [1, string], state: [2, message({ running: [2, message({})] })] }));
const ips = listOf(message({ ip: [1, string] }));

const podSpec = message({
  containers: [2, containers],
  nodeName: [10, string],
  hostNetwork: [11, boolean],
  securityContext: [14, message({ windowsOptions: [8, windowsOptions] })],
  hostname: [16, string],
  initContainers: [20, containers],
  os: [36, message({ name: [1, string] })],
  hostnameOverride: [41, string],
});

const podStatus = message({
  phase: [1, string],
  conditions: [2, conditions],
  hostIP: [5, string],
  podIP: [6, string],
  containerStatuses: [8, containerStatuses],
  initContainerStatuses: [10, containerStatuses],
  podIPs: [12, ips],
  hostIPs: [16, ips],
});

const nodeSpec = message({
  podCIDR: [1, string],
  providerID: [3, string],
  taints: [5, listOf(message({ key: [1, string], effect: [3, string] }))],
  podCIDRs: [7, listOf(string)],
});

const nodeStatus = message({
  capacity: [1, mapOf(quantity)],
  conditions: [4, conditions],
  addresses: [5, listOf(message({ type: [1, string], address: [2, string] }))],
  nodeInfo: [7, message({ kubeletVersion: [7, string], operatingSystem: [9, string] })],
});

/** The kinds that are large enough for protobuf to pay. It costs both sides a fraction of JSON's time. */
export const MESSAGES: Partial<Record<Kind, FieldType>> = {
  Pod: message({ metadata: [1, metadata], spec: [2, podSpec], status: [3, podStatus] }),
  Node: message({ metadata: [1, metadata], spec: [2, nodeSpec], status: [3, nodeStatus] }),
};
