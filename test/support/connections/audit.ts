import { createReadStream, statSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { ControlPlane } from "../../cluster/control-plane.ts";
import { waitFor } from "../../cluster/processes.ts";
import { inWorkspace } from "../../cluster/workspace.ts";

/** Gives the flags that make an apiserver log who asked for what. */
export function auditFlags(workspace) {
  const policy = { apiVersion: "audit.k8s.io/v1", kind: "Policy", omitStages: ["RequestReceived"] };
  const rules = [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }];
  writeFileSync(workspace.path("audit-policy"), JSON.stringify({ ...policy, rules }));
  return [`--audit-policy-file=${workspace.path("audit-policy")}`, `--audit-log-path=${workspace.path("audit.log")}`];
}

export function startAuditedControlPlane({ release, apiserverFlags = [] }) {
  return inWorkspace((workspace) =>
    ControlPlane.inWorkspace(workspace, { release, apiserverFlags: [...apiserverFlags, ...auditFlags(workspace)] }),
  );
}

let markCount = 0;

/**
 * A request is logged only after it is answered. This sends a marked request and waits to see it in the log, by which
 * time the earlier ones are there too. It gives the other whole lines of the log, from the byte `start` on.
 */
async function catchUp(plane, start) {
  const mark = `/version?mark=${markCount++}.`;
  await plane.api.request("GET", mark);
  return waitFor("the audit log", async () => {
    const log = await text(createReadStream(plane.workspace.path("audit.log"), { start }));
    const lines = log.split("\n").slice(0, -1);
    return lines.some((line) => line.includes(mark)) && lines.filter((line) => !line.includes(mark));
  });
}

/** Gives the result of `act`, and the requests that the apiserver got meanwhile. */
export async function audited(plane, act) {
  const logSize = () => statSync(plane.workspace.path("audit.log")).size;
  await catchUp(plane, logSize());
  const start = logSize();
  const result = await act();
  const lines = await catchUp(plane, start);
  return { result, requests: lines.map((line) => JSON.parse(line)) };
}

export const isFromPlugin = ({ userAgent }) => userAgent.startsWith("kubectl-network-inspect/");
