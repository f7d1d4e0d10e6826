import { AnyRoute } from "../../resources/routes/index.ts";
import { reportCommand } from "../report-command.ts";

export const routes = reportCommand({
  name: "routes",
  aliases: ["route", "ingress", "ingresses", "ing", "webhooks"],
  summary: "Check Ingresses, Gateways, routes and webhooks",
  resources: [AnyRoute],
  examples: [
    ["Look for routes and webhooks that lead nowhere", "routes -A"],
    ["Check one Ingress or route", "routes web -n shop"],
  ],
});
