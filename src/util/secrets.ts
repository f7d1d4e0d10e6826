// Text that another program wrote can quote anything, such as a CNI's whole configuration. No list of what credentials
// look like is ever complete, so this file keeps what is known to be safe and hides the rest.

export const HIDDEN = "(hidden)";

/** No real message is this long. The limit keeps the patterns below quick on any input. */
const MAX_LENGTH = 16_384;

/**
 * Keeps plain words, addresses, numbers, paths and objects' names, and hides all other words and the values of unknown
 * keys. `names` are those of the objects that the text is known to be about. Scrubbing again changes nothing.
 */
export function withoutSecrets(text: string, names: readonly (string | undefined)[] = []): string {
  return withoutUnknownWords(withoutValues(withinLimit(text)), names);
}

/** Cuts between words, because half of a credential could pass for a word. */
function withinLimit(text: string): string {
  if (text.length <= MAX_LENGTH) return text;
  return `${text.slice(0, Math.max(0, text.lastIndexOf(" ", MAX_LENGTH - 100)))} ...`;
}

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

// First, values are hidden by where they stand, because a password can be a plain word.

/** The keys whose values explain a fault. Those values still have to pass as words. */
const KNOWN_KEY = anyOf(String.raw`
  code desc err msg message reason status type kind level time op resource verb system serviceaccount node pod
  container service network interface dev device link pool host server gateway gw dst src ips? volumes port protocol mode mtu
  NetworkReady RuntimeReady [\w.-]{0,40}(?:name|namespace|addr|address|cidr|subnet|range|version|path|file|dir|error)`);
/** In prose, a colon or a space after a word starts no value, unless the word ends like this. */
const SECRET_KEY =
  anyOf("pass(?:word|wd|phrase|code)? pwd? psk pin secret token key credential auth authorization signature cookie") +
  "s?(?:[-_]?(?:data|hash|id|value|string))?";
/** The words that follow "password" or "token" in a sentence that does not give it away. */
const PROSE = anyOf(`
  is was has have had and or not for of in to from with that must cannot does provided required missing invalid
  incorrect expired failed file authentication request review exchange refresh`);

/** JSON inside a message is often quoted again, which puts backslashes before its quotation marks. */
const QUOTE = String.raw`\\{0,7}["']`;
const UNKNOWN_KEY = String.raw`(?!${KNOWN_KEY}(?![\w.-]))[\w.-]{1,80}`;
const KEY = String.raw`(?<![\w.-])${UNKNOWN_KEY}`;
/** The word with which an HTTP header says what sort of credential follows. */
const SCHEME = String.raw`(?:Bearer|Basic|Digest|Negotiate|NTLM|Token|ApiKey|AWS4-[\w-]{1,40})[ \t]{1,8}`;

const BEFORE_VALUE = [
  // key=value, but not a comparison.
  String.raw`${KEY}(?:${QUOTE})?(?:[ \t]{1,8}=>?[ \t]{1,8}|[ \t]{0,8}=>?)(?![=>])`,
  // A field of JSON. In prose, a quoted name is often followed by a colon too.
  String.raw`(?<=[{,]\s{0,40}${QUOTE})${KEY}${QUOTE}\s{0,8}:\s{0,8}`,
  String.raw`${KEY}${QUOTE}\s{0,8}:(?:\s{1,8}(?=${QUOTE}))?`,
  // key:value, as Go prints a struct, but not a URL, a port, an IPv6 address or a user's name.
  String.raw`(?<=^|[\s{[(,;"'])(?<!user ${QUOTE})(?![\da-f]{1,4}:[\da-f]{0,4}:)(?=[a-z])${KEY}:(?!//|\d[\d.]{0,8}(?!\w))`,
  // A line of YAML, and a field between braces.
  String.raw`(?<=\n[ \t-]{0,40})${KEY}:[ \t]{1,8}(?=${QUOTE}|\S{1,256}(?:\s{0,2}$|\s(?<=[\r\n])))`,
  String.raw`(?<=[{,] ?)${KEY}: (?=${QUOTE}|[^\s,}]{1,256} ?[,}])`,
  // A flag.
  String.raw`(?<![\w-])--(?=[a-z])${UNKNOWN_KEY}[ \t]{1,8}(?![-=])|(?<!\S)-[up] |(?<=\s-u\S{0,64} )-p`,
  // Prose.
  String.raw`(?:${SECRET_KEY}|\bvalue)(?:${QUOTE})?[ \t]{0,8}[:=]\s{0,16}(?![=>])`,
  String.raw`\b(?:pass(?:word|wd|phrase|code)|psk|pin|token|bearer|api[ _-]?key|\w{1,40}[_-](?:secret|password|token)) (?:is |was )?(?!${PROSE}\b|[=:])`,
  String.raw`\b(?:pass(?:word|wd|phrase)|token|secret) (?:for|of) (?:\S{1,64} ){1,3}(?:is|was) (?!${PROSE}\b)`,
  String.raw`\b(?:invalid|wrong|bad|incorrect) (?:secret|key) (?=${QUOTE})|\bredis AUTH `,
  String.raw`\b(?:login|credentials?|user) (?:as )?(?!system:)[\w.-]{1,64}[/:](?!/)`,
].join("|");

/** A value is in quotation marks, is a list, or else goes up to the next space. An object's own keys are judged in turn. */
const VALUE = [
  String.raw`(?<quote>${QUOTE})(?<quoted>(?:(?!\k<quote>)(?:\\+[^]|[^]))*)\k<quote>?`,
  String.raw`\[(?!\s{0,40}\{)[^\]]*\]?`,
  String.raw`(?![[{]|${SCHEME})(?:="[^"]{0,256}"|='[^']{0,256}'|(?!,${QUOTE})\S)+`,
].join("|");
const SETTING = new RegExp(`(?<before>(?:${BEFORE_VALUE})(?:${SCHEME})?)(?:${VALUE})`, "gi");

/** Each pattern matches a place for a credential. Its group `kept` is the text in front of that, which stays. */
const PLACES: readonly RegExp[] = [
  // A private key in PEM form.
  /(?<kept>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^]*?(?=-----END|$)/g,
  // The user and password of a URL, and of a database address without a scheme.
  /(?<kept>:\/\/)(?:[\w.-]{0,64}:(?!\d+\/)[^\s"]{1,256}|[^\s/"]{1,2000})(?=@)/g,
  /(?<kept>^|[\s"'=])[\w.-]{1,64}:(?!\/\/)[^\s"@]{1,256}(?=@(?:tcp\(|unix\(|(?!sha\d)[\w.-]{1,253}:\d))/g,
  // The query string of a URL or a path.
  /(?<kept>(?<=[\w/\])])\?)(?=[\w%-])(?:\\u0026|[^\s"\\])+/g,
  // A UUID can be a key. Hiding it here saves the names that it is joined to.
  /(?<kept>)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
  // A passphrase has spaces, so it takes the rest of its clause.
  /(?<kept>\bpassphrase[ \t]{0,8}[:=][ \t]{0,8})(?![\s"'\\])[^\n,;]+/gi,
  // The text of an XML element, and all fields of a credential.
  new RegExp(String.raw`(?<kept><(?=[a-z])${KEY}(?: [^<>]{0,200})?>)[^<]+(?=</)`, "gi"),
  new RegExp(String.raw`(?<kept>${SECRET_KEY}(?:${QUOTE})?[ \t]{0,8}[:=]\s{0,16}\{)[^}]+`, "gi"),
];

const IPV4 = String.raw`(?:\d{1,3}\.){3}\d{1,3}`;
/** This also matches a MAC address and a time of day. */
const IPV6 = String.raw`(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{0,4}(?!\w)`;
const HARMLESS_VALUE = new RegExp(
  String.raw`^(?:true|false|null|<?nil>?|\(hidden\)|(?:(?:${IPV4}|${IPV6})(?:[/:]\d{1,5})?[-, ]?)*)[\\"'.,:;)\]}]*$`,
  "i",
);

function withoutValues(text: string): string {
  const rest = PLACES.reduce((each, pattern) => each.replace(pattern, `$<kept>${HIDDEN}`), text);
  return rest.replace(SETTING, (setting, before: string, quote: string = "", quoted: string | undefined) => {
    const value = quoted ?? setting.slice(before.length);
    return HARMLESS_VALUE.test(value) ? setting : `${before}${quote}${HIDDEN}${quote}`;
  });
}

// Then each word that is left has to be of a known sort.

/** All up to the next space, quotation mark or bracket. */
const WORD = /[^\s\p{C}"'`()[\]{}<>,;=\\|]+/gu;
const AFTER_KIND = new RegExp(
  String.raw`\b${anyOf(`
    pod node service namespace container sandbox volume configmap endpoint endpointslice deployment daemonset pool
    ippool network interface device link host lookup image name`)}s?(?:${QUOTE})?[ :=/] ?(?:${QUOTE})?$`,
  "i",
);
/** Kubernetes' names are in lower case. The longest part that it generates is a hash of ten characters. */
const NAME = /^(?:[a-z\d]{1,15}(?:[-._/:]|$))+$/;
const AFTER_RUNTIME_OBJECT = /\b(?:sandbox|container) (?:\\*")?$/;
const RUNTIME_ID = /^[\da-f]{64}$/;

function withoutUnknownWords(text: string, names: readonly (string | undefined)[]): string {
  const isSafe = (word: string, at: number): boolean => {
    if (isPlain(word, names)) return true;
    const before = text.slice(Math.max(0, at - 30), at);
    return (NAME.test(word) && AFTER_KIND.test(before)) || (RUNTIME_ID.test(word) && AFTER_RUNTIME_OBJECT.test(before));
  };
  const judged = (found: string, at: number): string => {
    // An IPv6 address can end in two colons.
    const word = found.endsWith("::") ? found : found.replace(/(?<![.:!?])[.:!?]+$/, "");
    return isSafe(word, at) ? found : HIDDEN + found.slice(word.length);
  };
  return text.replace(WORD, (found, at: number) => {
    const isPath = /^(?:[a-z]+:\/|[.:@][\w.:-]*)?\//.test(found);
    return isPath ? found.replace(/[^/]+/g, (part, offset: number) => judged(part, at + offset)) : judged(found, at);
  });
}

/** What is safe although it mixes letters and digits, and a few words that are in capitals or hard to pronounce. */
const TERM = new RegExp(
  [
    IPV6,
    String.raw`\d{4}-\d\d-\d\dT[\d:.]{8,18}Z?`,
    "ipv[46]",
    String.raw`@sha256:[\da-f]{8,64}`,
    String.raw`(?<![a-z\d])${anyOf(String.raw`
      x509 sha\d{1,3} base64 utf8 https?2? oauth2 layer[2-7] u?int\d\d ip6tables (?:tcp|udp)[46] (?:amd|arm)64 mlx\d
      v\d{1,2}(?:alpha|beta)\d (?:\d{1,6}(?:[nmµ]?s|[mhd]|[kmgt]i?b?|[kmg]bit)){1,3}
      (?:eth|en[ops]|net|br|bond|cni|tunl?|vlan|vxlan|wg|docker|node|worker|master)\d{1,4}(?:[sf]\d{1,2}){0,2}
      win32 0x[\da-f]{1,8} (?:cali|lxc|veth)[\da-f]{7,12} (?:subnet|eni|vpc|sg|rtb|i)-(?:[\da-f]{17}|[\da-f]{8})
      hidden redacted passphrase warning unknown unavailable timeout servfail nxdomain refused private kubernetes service network netlink
      exceeded exhausted addresses nftables cgroups?(?:fs)? openvswitch etcdserver  (?:central|east|west)\d`)}(?![a-z\d])`,
  ].join("|"),
  "gi",
);
/** The end of a generated name. Kubernetes leaves the vowels out of it. */
const GENERATED_END = /(?<=[a-z\d])(?:-[b-df-hj-np-tv-xz24-9]{8,10})?-[b-df-hj-np-tv-xz24-9]{5}(?=_|$)/;
/** Such as `n1`, `k8s` or `eth0`. One is too short to be a credential, but a row of them is not. */
const SHORT_CODE = /^(?:[a-z\d]{1,3}|[a-z]{3}\d)$/i;
const MAX_SHORT_CODES = 2;

/** Whether it is made of plain words and numbers alone, as most names, addresses and paths are. */
function isPlain(word: string, names: readonly (string | undefined)[]): boolean {
  if (isPlainWord(word) || !/[\p{L}\d]/u.test(word)) return true;
  const unnamed = word.split(/(?<!:)[/_]/).filter((part) => !names.includes(part));
  const pieces = unnamed.flatMap((part) =>
    part
      .replace(GENERATED_END, "")
      .replace(TERM, "-")
      .split(/[-.:/@%*+]/),
  );
  const others = pieces.filter((piece) => !/^#?\d{0,12}$/.test(piece) && !isPlainWord(piece) && !isCamelCase(piece));
  return others.length <= MAX_SHORT_CODES && others.every((piece) => SHORT_CODE.test(piece));
}

/** The consonants with which an English syllable can start and end. Letters drawn at random seldom keep to these. */
const ONSET = "(?:[b-df-hj-npr-tvwz]|[bcfgps]l|[bcdfgpt]r|[cpstw]h|s[ckmnptw]|s[cpt]r|spl|sch|[ct]hr|tw|wr|kn)?";
const CODA =
  "(?:[lnr]?[bcdfgkmpstv]|[lnrwx]|[cpst]h|[nrt]ch|[dlnr]th|[cfpsx]t|[nr][cs]t|ck|ll|ss|ff|[grw]n|rl|ght?|mpt?|s[km])?";
const FIRST_CONSONANTS = new RegExp(`^${ONSET}$`);
const MIDDLE_CONSONANTS = new RegExp(`^${CODA}s?${ONSET}$`);
const LAST_CONSONANTS = new RegExp(`^${CODA}(?:[ds]|ctl|rs)?$`);

function isPronounceable(word: string): boolean {
  const [first = "", ...middle] = word
    .toLowerCase()
    .replaceAll("qu", "k")
    .split(/(?:[aeiouy]|[^a-z]){1,3}/);
  const last = middle.pop();
  if (last === undefined || !FIRST_CONSONANTS.test(first) || !LAST_CONSONANTS.test(last)) return false;
  return middle.every((consonants) => MIDDLE_CONSONANTS.test(consonants));
}

/** Shorter words are mostly abbreviations, such as `vxlan` or `sysctl`, and are too short for a generated credential. */
const MAX_ABBREVIATION_LENGTH = 7;
/** Only the plurals of kinds, such as `clusterinformations`, are longer than a word. */
const WORD_LENGTH = /^.{1,16}$|^.{1,24}(?:tions?|ments|policies|affinities|bindings|claims|configs)$/;

function isPlainWord(piece: string): boolean {
  if (/^[A-Z]{1,5}s?$/.test(piece)) return true;
  if (!/^\p{L}[\p{Ll}\p{Lo}]*$/u.test(piece) || !WORD_LENGTH.test(piece)) return false;
  // Such as `supersecret`.
  if (/.(?:secret|passw)|(?:secret|password)[^s]/i.test(piece)) return false;
  return piece.length <= MAX_ABBREVIATION_LENGTH || isPronounceable(piece);
}

/** Such as `FailedCreatePodSandBox` or `podCIDR`. Random letters change their case more often than that. */
function isCamelCase(piece: string): boolean {
  if (!/^[A-Za-z]{1,64}$/.test(piece) || !/.[A-Z]/.test(piece)) return false;
  const humps = piece.match(/[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]/g) ?? [];
  if (piece.length <= 5) return humps.length <= 2;
  const words = humps.filter((hump) => /^.[a-z]{1,15}$/.test(hump) && isPronounceable(hump));
  const others = humps.filter((hump) => !words.includes(hump));
  const areAcronyms = others.every((hump) => /^(?:[A-Z]{2,4}s?|[A-Za-z][a-z]{2,3})$/.test(hump));
  const hasLongWord = words.some((word) => word.length >= 4) || piece.length <= MAX_ABBREVIATION_LENGTH + 1;
  return areAcronyms && hasLongWord && others.length <= Math.min(words.length, 2) && piece.length >= 3 * humps.length;
}
