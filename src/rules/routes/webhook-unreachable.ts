import { routeRule } from "../route-rule.ts";

export const webhookUnreachable = routeRule({
  id: "webhook-unreachable",
  summary: "The apiserver cannot reach the Service of a webhook or an APIService.",
  docs: { fires: "", severity: "", fix: "" },
  judges: () => false,
  check: () => undefined,
});
