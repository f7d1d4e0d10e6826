import { condition, event, LONG_AGO, NOW, pod, secondsAgo, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { balancer, unscheduled } from "../../support/serving.ts";

const web = (options) => balancer("web", 5, [], options);
const warning = (reason, message) => ({ ...event(web(), reason, message), type: "Warning" });
const svclb = (name, options = {}) =>
  pod(`kube-system/svclb-${name}`, [], {
    labels: { "svccontroller.k3s.cattle.io/svcname": name, "svccontroller.k3s.cattle.io/svcnamespace": "default" },
    ...options,
    spec: { containers: [{ name: "main", ports: [{ containerPort: 80, hostPort: 80 }] }], ...options.spec },
  });
const as = (severity, says) => ({ on: "web", severity, says, command: "services" });
const refused = condition("cilium.io/IPAMRequestSatisfied", "False", LONG_AGO, {
  reason: "no_pool",
  message: "No pool has 192.0.2.20",
});

describeRule("service-load-balancer-pending", {
  flags: {
    "a condition": [[web({ conditions: [refused] })], as("error", /No pool has 192.0.2.20[^]*no_pool/)],
    "an event": [
      [web(), warning("AllocationFailed", "no available IPs"), event(web(), "Ensuring", "", NOW)],
      as("error", /no available IPs/),
    ],
    "a load balancer's event with a reason of its own": [
      [web(), { ...warning("InternalError", "no leader"), source: { component: "metallb-controller" } }],
      as("error", /no leader/),
    ],
    "an event, behind later warnings on other topics": [
      [
        web(),
        warning("AllocationFailed", "no available IPs"),
        { ...warning("PolicyViolation", "no LoadBalancer may lack a team"), lastTimestamp: NOW },
        { ...warning("deprecatedAnnotation", "old"), reportingComponent: "metallb-controller", lastTimestamp: NOW },
      ],
      as("error", /no available IPs/),
    ],
    "an event, without its password": [
      [web(), warning("SyncLoadBalancerFailed", "password=hunter2")],
      as("error", /password=\(hidden\)/),
    ],
    "a host port of another Service": [
      [web(), svclb("web", unscheduled("")), svclb("traefik")],
      as("error", /host port 80\/TCP, which Service default\/traefik holds/),
    ],
    "a host port whose holder was not read": [
      [web(), svclb("web", unscheduled("no free ports"))],
      as("error", /which another pod holds/),
    ],
    "another Service that has an address": [
      [web(), balancer("other", 6, ["203.0.113.5"])],
      as("warning", /default\/other did get an address/),
    ],
    "MetalLB without events": [[web(), service("metallb-system/webhook", ["10.96.0.9"])], as("warning")],
    "a controller's finalizer": [
      [web({ meta: { finalizers: ["service.kubernetes.io/load-balancer-cleanup"] } })],
      as("warning"),
    ],
    "a cluster without a load balancer": [
      [web(), warning("FailedToUpdateEndpoint", "conflict"), warning("PolicyViolation", "x"), event(web(), "Synced")],
      as("info", /no load balancer of its own/),
    ],
    "a class without a controller": [
      [web({ spec: { loadBalancerClass: "example.com/lb" } })],
      as("info", /class example.com\/lb/),
    ],
    "the first ten minutes": [
      [web({ conditions: [refused], created: secondsAgo(540) })],
      as("info", /9m of a 10m grace/),
    ],
  },
  accepts: {
    "an IP": [balancer("web", 5, ["203.0.113.5"])],
    "a host name": [balancer("web", 5, [{ hostname: "lb.example.com" }])],
    "a Service that is being deleted": [web({ meta: { deletionTimestamp: NOW } })],
  },
});
