const HIDDEN = "(hidden)";

/** No real message is this long. The limit keeps the patterns below quick on any input. */
const MAX_LENGTH = 16_384;

/** How the name of a setting that holds a credential ends, as in `api_key`, `clientSecret` or `client-key-data`. */
const SECRET_WORD = "(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|credential|auth|authorization|signature|cookie)";
const SECRET_NAME = `${SECRET_WORD}s?(?:[-_]?(?:data|hash|id|value|string))?`;
/** JSON inside a message is often quoted again, which puts backslashes before its quotation marks. */
const QUOTE = String.raw`\\{0,7}["']`;
const ASSIGNMENT = String.raw`${SECRET_NAME}(?:${QUOTE})?[ \t]{0,8}(?:=>|[:=])\s{0,16}`;
const FLAG = String.raw`--[\w-]{0,40}${SECRET_NAME}[ \t]{1,8}(?!-)`;
/** A variable as a pod's spec lists it, with its name and its value in fields of their own. */
const VARIABLE = String.raw`${SECRET_NAME}(?:${QUOTE})?[,\s]{1,16}(?:${QUOTE})?value(?:${QUOTE})?:\s{0,8}`;
/** The word with which an HTTP header says what sort of credential follows. */
const SCHEME = String.raw`(?:Bearer|Basic|Digest|Negotiate|NTLM|Token|ApiKey|AWS4-[\w-]{1,40})[ \t]{1,8}`;
const BEFORE_VALUE = String.raw`(?:${VARIABLE}|${ASSIGNMENT}|${FLAG}|\bBearer[ \t]{1,8}|\s(?:-u|--user) )`;
/** `secret "web-tls"` and `key "a"` give only names, but these words are followed by the credential itself. */
const BEFORE_QUOTED_VALUE = `(?:${BEFORE_VALUE}|(?:password|token) )`;

/** Each pattern matches a credential. Its group `kept` is the text in front of the credential, which stays. */
const CREDENTIALS: readonly RegExp[] = [
  // A private key in PEM form.
  /(?<kept>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^]*?(?=-----END|$)/g,
  // A URL's password that holds a slash, and that of a database address without a scheme.
  /(?<kept>:\/\/[\w.-]{0,64}:)(?!\d+\/)[^\s"@]{1,256}(?=@)/g,
  /(?<kept>(?:^|[\s"'=])[\w.-]{1,64}:)(?!\/\/)[^\s"@]{1,256}(?=@(?:tcp\(|unix\(|(?!sha\d)[\w.-]{1,253}:\d))/g,
  // The user of a URL, which can be a token.
  /(?<kept>:\/\/)[^\s/"]{1,2000}(?=@)/g,
  // The query string of a URL or a path.
  /(?<kept>(?<=[\w/\]])\?)(?=[\w%-])(?:\\u0026|[^\s"\\])+/g,
  // A JSON Web Token, wherever it stands.
  /(?<kept>^|[^\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  // The value of a setting: in quotation marks, in a list or an object, or else up to the next space.
  new RegExp(String.raw`(?<kept>${BEFORE_QUOTED_VALUE}(?<quote>${QUOTE}))(?:(?!\k<quote>)(?:\\+[^]|[^]))+`, "gi"),
  new RegExp(String.raw`(?<kept>${ASSIGNMENT}[[{])[^\]}]+`, "gi"),
  new RegExp(
    String.raw`(?<kept>${BEFORE_VALUE}(?:${SCHEME})?)(?!${QUOTE}|${SCHEME}|[[{]|(?:null|true|false)[,}\s])\S+`,
    "gi",
  ),
];

/**
 * Hides the credentials in text that another program wrote. A CNI's error, for example, can quote its whole
 * configuration. Where it is unclear whether a word is a credential, the word is hidden.
 */
export function withoutSecrets(text: string): string {
  return CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, `$<kept>${HIDDEN}`), withinLimit(text));
}

/** Cuts between words, because half of a credential would no longer be recognised. */
function withinLimit(text: string): string {
  if (text.length <= MAX_LENGTH) return text;
  return `${text.slice(0, Math.max(0, text.lastIndexOf(" ", MAX_LENGTH - 100)))}...`;
}
