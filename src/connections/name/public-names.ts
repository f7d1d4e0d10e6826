// Whether the last label of a name is more likely a top-level domain or a namespace.

/** Hardly a namespace is named like these public and private domains. */
const USUAL = new Set(
  (
    "com net org edu gov mil int info biz io ai co me tv cc xyz arpa goog " +
    "uk de fr nl it es ch at be se no dk fi pl cz ru cn jp kr in au nz br ca " +
    "local localdomain localhost internal intranet lan corp home example invalid"
  ).split(" "),
);

/** These are open to the public or common in private networks, and make good names for namespaces too. */
const AMBIGUOUS = new Set(
  (
    "app dev cloud shop store site online tech blog news media chat email network systems services tools team " +
    "studio digital live run page link games pro wiki security storage finance support host space zone work " +
    "aws google azure test consul private"
  ).split(" "),
);

export function isUsualTopLevelDomain(label: string): boolean {
  return USUAL.has(label);
}

/** Every country's domain has two letters. */
export function mayBeTopLevelDomain(label: string): boolean {
  return USUAL.has(label) || AMBIGUOUS.has(label) || /^([a-z]{2}|xn--.*)$/.test(label);
}

const OF_PRIVATE_NETWORK =
  /(^|[.-])(internal|intranet|private|privatelink|corp|lan|local|localdomain|vpc|vpce)([.-]|$)/;
/** The clouds give their databases and other services such names, with an address in the customer's own network. */
const OF_CLOUD =
  /\.(amazonaws\.com|aws|azure\.(com|net)|windows\.net|googleapis\.com|goog|aliyuncs\.com|mongodb\.net)$/;

/** Whether a name outside the cluster may well have a private address. */
export function mayResolvePrivately(name: string): boolean {
  const labels = name.split(".");
  const domain = labels.at(-1) ?? "";
  const isOfNoPublicDomain = labels.length === 1 || !mayBeTopLevelDomain(domain) || ["home", "consul"].includes(domain);
  return isOfNoPublicDomain || OF_PRIVATE_NETWORK.test(name) || OF_CLOUD.test(name);
}
