import type { Node } from "../../resources/core/node.ts";
import { domainOf } from "../../resources/metadata.ts";

const PROVIDER_SCHEMES = ["aws://", "azure://"];
const LABEL_DOMAINS = ["amazonaws.com", "aws.com", "k8s.aws", "azure.com"];
const AWS_PROVIDER_LABEL = "k8s.io/cloud-provider-aws";

/** Goes by the node's provider ID or, as that can be missing, by labels in the clouds' own domains. */
export function isOnAWSOrAzure({ providerID = "", labels }: Node): boolean {
  if (PROVIDER_SCHEMES.some((scheme) => providerID.startsWith(scheme))) return true;
  return Object.keys(labels).some((key) => key === AWS_PROVIDER_LABEL || isCloudDomain(domainOf(key)));
}

function isCloudDomain(domain: string = ""): boolean {
  return LABEL_DOMAINS.some((own) => domain === own || domain.endsWith(`.${own}`));
}
