import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import type { Environment } from "../../kubeconfig/merge.ts";

/** Where Debian, Red Hat, SUSE and Alpine keep theirs. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** kubectl trusts the machine's authorities, such as a company's own. Node alone trusts only its built-in list. */
export function systemRoots(env: Environment): string[] {
  const directories = env.SSL_CERT_DIR?.split(":") ?? [];
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES),
    ...directories.flatMap((directory) => orNothing(() => readdirSync(directory).map((name) => join(directory, name)))),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
  ];
  // From Node 22.15 on, this reads the keychain of macOS and the store of Windows.
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  return [
    ...files.flatMap((path) => orNothing(() => [readFileSync(path, "utf8")])),
    ...(process.platform === "linux" ? [] : (getCACertificates?.("system") ?? [])),
    ...tls.rootCertificates,
  ];
}

function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
