import { readFileSync } from "node:fs";
import { join } from "node:path";
import { must } from "./processes.ts";

export interface KeyPair {
  readonly certFile: string;
  readonly keyFile: string;
  readonly cert: string;
  readonly key: string;
}

export interface CertificateOptions {
  /** Without an issuer, the certificate is self-signed. */
  readonly issuer?: KeyPair;
  readonly isAuthority?: boolean;
  /** The subject's alternative names, such as `IP:127.0.0.1,DNS:front.test`. */
  readonly hosts?: string;
}

/** Writes a new key and its certificate into `directory`, as NAME.key and NAME.crt. */
export async function issue(
  directory: string,
  name: string,
  { issuer, isAuthority = !issuer, hosts }: CertificateOptions = {},
): Promise<KeyPair> {
  const certFile = join(directory, `${name}.crt`);
  const keyFile = join(directory, `${name}.key`);
  await must([
    ..."openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -config /dev/null".split(" "),
    ...["-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile],
    ...["-addext", `basicConstraints=critical,CA:${String(isAuthority)}`],
    ...(hosts ? ["-addext", `subjectAltName=${hosts}`] : []),
    ...(issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : []),
  ]);
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}
