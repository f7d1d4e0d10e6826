const HIDDEN = "(hidden)";

/** No real message is this long. The limit keeps the patterns below quick on any input. */
const MAX_LENGTH = 16_384;

/** How the name of a setting that holds a credential ends, as in `api_key`, `clientSecret` or `client-key-data`. */
const SECRET_NAME =
  "(?:password|passwd|pwd|passphrase|secret|token|key|credential|auth|signature|cookie)s?(?:[-_]?(?:data|hash|id))?";
/** JSON inside a message is often quoted again, which puts backslashes before its quotation marks. */
const QUOTE = String.raw`\\{0,7}["']`;
const ASSIGNMENT = String.raw`${SECRET_NAME}(?:${QUOTE})?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}`;
const FLAG = String.raw`--[\w-]{0,40}${SECRET_NAME}[ \t]{1,8}(?!-)`;
const BEFORE_VALUE = `(?:${ASSIGNMENT}|${FLAG})`;

/** Each pattern matches a credential. Its group `kept` is the text in front of the credential, which stays. */
const CREDENTIALS: readonly RegExp[] = [
  // A private key in PEM form.
  /(?<kept>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^]*?(?=-----END|$)/g,
  // A URL's password that holds a slash, and that of a database address without a scheme.
  /(?<kept>:\/\/[\w.-]{1,64}:)(?!\d+\/)[^\s"@]{1,256}(?=@)/g,
  /(?<kept>(?:^|[\s"'=])[\w.-]{1,64}:)(?!\/\/)[^\s"@]{1,256}(?=@(?:tcp\(|unix\(|(?!sha\d)[\w.-]{1,253}:\d))/g,
  // The user of a URL, which can be a token, and then its query string.
  /(?<kept>:\/\/)[^\s/"]+(?=@)/g,
  /(?<kept>:\/\/[^\s"?]{0,2000}\?)(?:\\u0026|[^\s"\\])+/g,
  // An HTTP credential.
  /(?<kept>\bBearer[ \t]+|authorization\W{1,12}(?:Basic|Digest|Negotiate|Token)[ \t]+)[^\s"'\\]+/gi,
  /(?<kept>authorization(?:\\{0,7}["'])?[:=][ \t["'\\]{0,12})(?![ \t["'\\]|(?:Bearer|Basic|Digest|Negotiate|Token)\s)[^\s"'\\]+/gi,
  // A JSON Web Token, wherever it stands.
  /(?<kept>^|[^\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  // The value of a setting: in quotation marks, in a list or an object, or else up to the next space.
  new RegExp(String.raw`(?<kept>${BEFORE_VALUE}(?<quote>${QUOTE}))(?:(?!\k<quote>)(?:\\+[^]|[^]))+`, "gi"),
  new RegExp(String.raw`(?<kept>${ASSIGNMENT}[[{])[^\]}]+`, "gi"),
  new RegExp(String.raw`(?<kept>${BEFORE_VALUE})(?!${QUOTE}|[[{]|(?:null|true|false)[,}\s])\S+`, "gi"),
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
