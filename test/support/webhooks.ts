// Builders of webhooks and APIServices. Unless a test says otherwise, they call port 443 of pay/payments.
import { componentPod, condition, flannelNode, LONG_AGO } from "./objects.ts";
import { shop } from "./shop-cluster.ts";

export const HTTPS = { name: "https", port: 443, targetPort: 8080, protocol: "TCP" };
export const PAYMENTS_SERVICE = { namespace: "pay", name: "payments", port: 443 };

export function admissionRule(operations, resources, apiGroups = [""]) {
  return { operations, apiGroups, apiVersions: ["*"], resources };
}

export function webhook({ service, ...fields } = {}) {
  return {
    name: "check.example.com",
    clientConfig: { service: { ...PAYMENTS_SERVICE, ...service } },
    rules: [admissionRule(["CREATE", "UPDATE"], ["deployments"], ["apps"])],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    ...fields,
  };
}

function configuration(kind) {
  return (name, webhooks = [webhook()], creationTimestamp = LONG_AGO) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name, creationTimestamp },
    webhooks,
  });
}

export const mutating = configuration("MutatingWebhookConfiguration");
export const validating = configuration("ValidatingWebhookConfiguration");

export const METRICS_API = "v1beta1.metrics.k8s.io";

/** A `service` of null makes it local. */
export function apiService(available = condition("Available", "True"), service = PAYMENTS_SERVICE) {
  return {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: METRICS_API, creationTimestamp: LONG_AGO },
    spec: { group: "metrics.k8s.io", version: "v1beta1", service },
    status: { conditions: [available] },
  };
}

export const unavailable = (reason, message, since = LONG_AGO) =>
  condition("Available", "False", since, { reason, message });

export const CONTROL_PLANE_LABELS = { "node-role.kubernetes.io/control-plane": "" };

/** A node of the control plane at 192.0.2.NUMBER, with the pod of its apiserver. */
export function controlPlane(flags = [], number = 3) {
  const [on, ip] = [`n${number}`, `192.0.2.${number}`];
  const name = `kube-apiserver-${on}`;
  const pod = componentPod("kube-apiserver", { name, on, flags: [`--advertise-address=${ip}`, ...flags] });
  return [
    flannelNode(on, [`10.244.${number}.0/24`], { labels: CONTROL_PLANE_LABELS }),
    { ...pod, status: { ...pod.status, podIP: ip, podIPs: [{ ip }] } },
  ];
}

/** The cluster of `shop`, in which pay/payments serves HTTPS. */
export const calledShop = (more, options = {}) => shop({ ports: [HTTPS], ...options, more });

const PROBE_LABELS = { "test/webhook": "called" };

/** For a real apiserver. It is called only for the request of `tryAdmission`, and so disturbs no other test. */
export function narrowWebhook(service, fields = {}) {
  const rules = [admissionRule(["CREATE"], ["configmaps"])];
  return webhook({ service, rules, objectSelector: { matchLabels: PROBE_LABELS }, timeoutSeconds: 1, ...fields });
}

/** Sends a request that `narrowWebhook` is called for, and that stores nothing. It gives kubectl's result. */
export function tryAdmission(plane) {
  const metadata = { name: "admitted", namespace: "default", labels: PROBE_LABELS };
  const input = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata });
  return plane.tryKubectl(["create", "--dry-run=server", "--validate=false", "-f", "-"], { input });
}
