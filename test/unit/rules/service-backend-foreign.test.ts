import { selecting } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { declaring, nodes, targeting, unready } from "../../support/serving.ts";

const app = declaring("app", 5, [8080], { owner: "StatefulSet/app", labels: { app: "web", part: "app" } });
const beside = (ports, options) => [
  ...nodes,
  targeting(8080),
  app,
  declaring("db", 6, ports, { owner: "StatefulSet/db", ...options }),
];
const revision = (name, n, ports) =>
  declaring(name, n, ports, {
    owner: `ReplicaSet/web-${name}`,
    labels: { app: "web", "rollouts-pod-template-hash": name },
  });

describeRule("service-backend-foreign", {
  flags: {
    "a database with the same labels": [
      beside([5432]),
      { on: "web", severity: "warning", says: /StatefulSet\/db, .* port 8080[^]*Add part=app/ },
    ],
    "a Job without ports": [
      beside([], { owner: "Job/migrate" }),
      { on: "web", severity: "warning", says: /Job\/migrate/ },
    ],
    "a pod without an owner": [
      beside([], { owner: undefined }),
      { on: "web", severity: "warning", says: /selects pod db/ },
    ],
  },
  accepts: {
    "a canary": beside([8080]),
    "an owner that probes the port": beside([], { container: { livenessProbe: { httpGet: { port: 8080 } } } }),
    "two revisions of one owner": beside([9090], { owner: "StatefulSet/app" }),
    "two revisions of a Rollout": [...nodes, targeting(8080), revision("abc", 5, [8080]), revision("def", 6, [])],
    "a pod that is not ready": beside([5432], unready({ running: {} })),
    "a Service without ports": [...nodes, selecting({ ports: [] }, {}, ["None"]), ...beside([5432]).slice(-2)],
  },
  skips: { "without pods": [[targeting(8080)], { code: "not-in-input" }] },
});
