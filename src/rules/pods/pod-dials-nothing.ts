import { Pod } from "../../resources/core/pod.ts";
import { rule } from "../rule.ts";

export const podDialsNothing = rule({
  id: "pod-dials-nothing",
  subject: Pod,
  summary: "A pod is told to connect to a name or a port that the cluster does not have.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
