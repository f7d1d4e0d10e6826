// Builders for the tests of whether a Service can serve. The Service is `web`, and selects `app: web`.
import { parseReport } from "./cli.ts";
import { page } from "./connections/fake-server.ts";
import { backend, condition, LONG_AGO, node, ownedBy, selecting, service, slice } from "./objects.ts";

export const nodes = [node("n1"), node("n2", ["192.0.2.2"])];

/** A backend at 10.244.0.N that declares these TCP ports. */
export function declaring(name, n, ports, { owner, container, ...options } = {}) {
  const containers = [{ name: "main", ports: ports.map((containerPort) => ({ containerPort })), ...container }];
  return backend(name, [`10.244.0.${n}`], {
    meta: owner && ownedBy(...owner.split("/")),
    ...options,
    spec: { containers, ...options.spec },
  });
}

export const targeting = (targetPort, spec = {}, options = {}) =>
  selecting({ ports: [{ port: 80, targetPort }], ...spec }, options);

/** The slice that the controller would write for these pods. */
export function sliceOf(pods, port = 8080, options = {}) {
  const endpoints = pods.map(({ metadata, spec, status }) => ({
    addresses: [status.podIP],
    conditions: { ready: status.conditions.some((each) => each.type === "Ready" && each.status === "True") },
    nodeName: spec.nodeName,
    targetRef: { kind: "Pod", name: metadata.name },
  }));
  return slice("web", endpoints, { ports: [{ port }], ...options });
}

/** The options of a pod that is not Ready, with its container in this state. */
export const unready = (state, more = {}) => ({
  status: {
    conditions: [condition("Ready", "False")],
    containerStatuses: [{ name: "main", ready: false, state, ...more }],
  },
});

export const unscheduled = (message) => ({
  spec: { nodeName: undefined },
  status: {
    phase: "Pending",
    conditions: [condition("PodScheduled", "False", LONG_AGO, { message })],
    containerStatuses: [],
  },
});

export const byHand = (endpoints, options = {}) => slice("web", endpoints, { manager: "staff", ...options });

/** A LoadBalancer at 10.96.1.N. Addresses given as text are IPs. */
export function balancer(name, n, ingress = [], { spec, conditions, ...options } = {}) {
  const entries = ingress.map((entry) => (typeof entry === "string" ? { ip: entry } : entry));
  return service(
    name,
    [`10.96.1.${n}`],
    { type: "LoadBalancer", selector: { app: name }, ...spec },
    { ...options, status: { loadBalancer: { ingress: entries }, conditions } },
  );
}

/** A row of /proc/net/tcp, from the local address and port as the kernel prints them. */
export const socketRow = (local, state = "0A") =>
  `   0: ${local} 00000000:0000 ${state} 00000000:00000000 00:00000000\n`;

/** Runs `services` with --exec against a fake server. `answerFor` gives a command's output, by the name of its pod. */
export async function withExec(against, objects, answerFor, ...args) {
  const ofKind = (kind) => () =>
    page(
      kind,
      objects.filter((object) => object.kind === kind),
    );
  const routes = {
    "/api/v1/services": ofKind("Service"),
    "/api/v1/namespaces/default/services": ofKind("Service"),
    "/api/v1/namespaces/default/pods": ofKind("Pod"),
    "/api/v1/pods": ofKind("Pod"),
    "/api/v1/nodes": ofKind("Node"),
    "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices": ofKind("EndpointSlice"),
    exec(socket, { pathname, searchParams }) {
      const output = answerFor(pathname.split("/").at(-2), searchParams.getAll("command"));
      for (const piece of output?.match(/[^]{1,30000}/g) ?? []) socket.send(Buffer.from(`\x01${piece}`));
      const status = output === undefined ? { status: "Failure", reason: "NonZeroExitCode" } : { status: "Success" };
      socket.send(Buffer.from(`\x03${JSON.stringify(status)}`));
    },
  };
  return parseReport(await against(routes, ["services", "--exec", "-ojson", ...args]));
}
