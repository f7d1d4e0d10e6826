import assert from "node:assert/strict";
import { run } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, Unavailable } from "../cluster/tools.ts";
import { audited } from "../support/connections/audit.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

const MOUNT_SERVICE_ACCOUNT = `
  mount -t tmpfs tmpfs /var/run/
  folder=/var/run/secrets/kubernetes.io/serviceaccount
  mkdir -p $folder
  printf admin-token >$folder/token
  echo shop >$folder/namespace
  cp "$0" $folder/ca.crt
  exec "$@"`;

describe("kubectl and the plugin, as if in a pod,", function () {
  this.timeout(120_000);
  let plane;
  useReal(() => {
    if (process.getuid?.() !== 0) throw new Unavailable("mounting a service account needs root");
  });
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));

  const setUps = {
    "the service account and its namespace": ["admin in shop", { KUBECONFIG: "absent" }],
    POD_NAMESPACE: ["admin in other", { KUBECONFIG: "absent", POD_NAMESPACE: "other" }],
    "a kubeconfig's user, in the pod's namespace": ["guest in shop", {}, "--context=guest"],
  };
  for (const [situation, [expected, variables, ...args]] of Object.entries(setUps)) {
    it(`use ${situation}`, async () => {
      const env = {
        KUBERNETES_SERVICE_HOST: "127.0.0.1",
        KUBERNETES_SERVICE_PORT: new URL(plane.server).port,
        ...variables,
      };
      for (const command of ["get", "network-inspect"]) {
        const [argv, options] = plane.invocation([command, "pods", ...args], { env });
        const inPod = ["unshare", "--mount", "sh", "-ec", MOUNT_SERVICE_ACCOUNT, plane.certificate, ...argv];
        const { requests } = await audited(plane, () => run(inPod, options));
        const { user, objectRef } = requests.find((request) => request.objectRef?.resource === "pods");
        assert.equal(`${user.username} in ${objectRef.namespace}`, expected, command);
      }
    });
  }
});
