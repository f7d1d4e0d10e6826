import { readFileSync, writeFileSync } from "node:fs";
import { waitFor } from "../cluster/processes.ts";

/** The apiserver's flags for a log of who asked for what. */
export function auditFlags(workspace) {
  const policy = { apiVersion: "audit.k8s.io/v1", kind: "Policy", omitStages: ["RequestReceived"] };
  const rules = [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }];
  writeFileSync(workspace.path("audit-policy"), JSON.stringify({ ...policy, rules }));
  return [`--audit-policy-file=${workspace.path("audit-policy")}`, `--audit-log-path=${workspace.path("audit.log")}`];
}

let marks = 0;

/** Gives the result of `act`, and the requests that the apiserver got meanwhile. */
export async function audited(plane, act) {
  const log = () => readFileSync(plane.workspace.path("audit.log"), "utf8");
  const start = log().lastIndexOf("\n") + 1;
  const result = await act();
  // A request is logged after its answer, so a later one shows that the log has caught up.
  const mark = `/version?mark=${marks++}.`;
  await plane.kubectl(["get", "--raw", mark]);
  await waitFor("the audit log", () => log().includes(mark, start));
  const lines = log().slice(start).split("\n").slice(0, -1);
  return { result, requests: lines.filter((line) => !line.includes(mark)).map((line) => JSON.parse(line)) };
}

export const isFromPlugin = ({ userAgent }) => userAgent.startsWith("kubectl-network-inspect/");
