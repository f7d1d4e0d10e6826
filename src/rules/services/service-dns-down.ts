import { Service } from "../../resources/core/service.ts";
import { rule } from "../rule.ts";

export const serviceDNSDown = rule({
  id: "service-dns-down",
  subject: Service,
  summary: "Nothing answers the pods' queries for names.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
