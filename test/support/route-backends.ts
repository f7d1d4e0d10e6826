// The Services to which the seeded routes lead. Each one that works answers any request with its own name.
import { IMAGE } from "../cluster/node/image.ts";
import { waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { namespace } from "./live.ts";

export const NAMESPACES = ["site", "blog"];
export const SOUND_SERVICES = ["red", "green", "blue", "headless"];

const containerPortOf = (service) => 8080 + SOUND_SERVICES.indexOf(service);
const leadingTo = (app, targetPort) => ({ selector: { app }, ports: [{ name: "http", port: 80, targetPort }] });

/** Each has the port 80, named `http`. */
const SERVICES = {
  red: leadingTo("servers", containerPortOf("red")),
  green: leadingTo("servers", containerPortOf("green")),
  blue: leadingTo("servers", "blue"),
  headless: { ...leadingTo("servers", containerPortOf("headless")), clusterIP: "None" },
  podless: leadingTo("nothing", 8080),
  unready: leadingTo("unready", 8080),
  "wrong-target": leadingTo("servers", 9999),
  "wrong-target-name": leadingTo("servers", "htpp"),
};
export const BROKEN_SERVICES = Object.keys(SERVICES).filter((name) => !SOUND_SERVICES.includes(name));

const ANSWER = `
  while read -r line && [ \${#line} -gt 1 ]; do :; done
  printf 'HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\nService: %s\\r\\n\\r\\n' "$0"`;

function podsIn(namespace, node) {
  const listeners = SOUND_SERVICES.map(
    (name) => `busybox nc -ll -p ${containerPortOf(name)} -e /bin/sh -c "$ANSWER" ${namespace}/${name} &`,
  );
  const servers = {
    command: ["sh", "-c", `${listeners.join(" ")} wait`],
    env: [{ name: "ANSWER", value: ANSWER }],
    ports: SOUND_SERVICES.map((name) => ({ name, containerPort: containerPortOf(name) })),
  };
  const unready = { ports: [{ containerPort: 8080 }], readinessProbe: { tcpSocket: { port: 1 }, periodSeconds: 60 } };
  return Object.entries({ servers, unready }).map(([app, container]) =>
    sleeper(app, node, { containers: [{ name: "main", image: IMAGE, ...container }] }, { namespace, labels: { app } }),
  );
}

/** Returns once the EndpointSlices are as they will stay. */
export async function createBackends(plane, node) {
  const objectsIn = (name) => [
    namespace(name),
    ...podsIn(name, node),
    ...Object.entries(SERVICES).map(([service, spec]) => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: service, namespace: name },
      spec,
    })),
  ];
  await plane.create(...NAMESPACES.flatMap(objectsIn));
  for (const name of NAMESPACES) {
    await untilReady(plane, "servers", "-n", name);
    await waitFor(`the endpoints in ${name}`, async () => {
      const { items } = await plane.get("endpointslices", "-n", name);
      const readiness = items.flatMap(({ endpoints }) => endpoints ?? []).map(({ conditions }) => conditions.ready);
      const selecting = Object.values(SERVICES).filter(({ selector }) => selector.app === "servers");
      return readiness.filter(Boolean).length === selecting.length && readiness.includes(false);
    });
  }
}
