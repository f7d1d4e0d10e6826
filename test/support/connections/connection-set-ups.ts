import { readFileSync } from "node:fs";

const base64 = (path) => readFileSync(path, "base64");
const admin = { token: "admin-token" };
const untrusting = { "certificate-authority": undefined };
const named = (kind, name, entry) => ({ [`${kind}s`]: [{ name, [kind]: entry }] });
const otherContext = {
  "current-context": "other",
  ...named("context", "other", { cluster: "main", user: "main", namespace: "shop" }),
};
const PREFERENCES = { apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference" };
const V1 = "client.authentication.k8s.io/v1";

/** A credential plugin that answers with the status that `expression` gives, from `info` or the environment. */
const exec = (expression, more = {}) => ({
  apiVersion: V1,
  interactiveMode: "Never",
  command: "node",
  args: [
    "-p",
    `const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
     JSON.stringify({ kind: info.kind, apiVersion: process.env.ANSWER_AS ?? info.apiVersion, status: ${expression} })`,
  ],
  ...more,
});
const limited = '{ token: "limited-token" }';

const oidc = ({ oidc, root }, lifeSeconds) => ({
  "auth-provider": {
    name: "oidc",
    config: {
      "idp-issuer-url": oidc.url,
      "idp-certificate-authority": root.certFile,
      "client-id": "kubectl",
      "id-token": oidc.idToken("olga", lifeSeconds),
      "refresh-token": `olga/${process.hrtime.bigint()}`,
    },
  },
});

// Only a proxy can reach the apiserver by this name.
const byName = ({ port }) => ({ server: `https://kubernetes.default:${port}` });
// This address leads to loopback, but clients do not take it for loopback, for which they would skip the proxy.
const unspecified = ({ port }) => ({ server: `https://0.0.0.0:${port}`, "tls-server-name": "kubernetes" });
const behindFront = ({ front, root }, host = "127.0.0.1") => ({
  server: `https://${host}:${front}/k8s/clusters/c-1`,
  "certificate-authority": root.certFile,
});

/**
 * Each entry is [the expected outcome, the set-up]. The outcome is "fails", or says as whom, in which namespace and by
 * which route the client reaches the apiserver.
 *
 * A set-up starts from a working kubeconfig for the user guest. It can change the `user`, `cluster` or `context` there,
 * put other `files` before it in KUBECONFIG, or add `args` and `env`.
 */
export const SET_UPS = {
  "a token": ["guest", () => ({})],
  "the context's namespace": ["guest in shop", () => ({ namespace: "shop" })],
  "-n over the context's namespace": ["guest in other", () => ({ namespace: "shop", args: ["-n", "other"] })],
  "POD_NAMESPACE outside a pod": ["guest", () => ({ env: { POD_NAMESPACE: "shop" } })],

  "the first file's current context": ["guest in shop", () => ({ files: [otherContext] })],
  "a later file's current context": ["guest", () => ({ files: ["main", otherContext] })],
  "an empty first file": ["guest", () => ({ files: [""] })],
  "a user in two files": ["admin", () => ({ files: [named("user", "main", admin)] })],
  "a dead cluster in the first file": [
    "fails",
    ({ dead }) => ({ files: [named("cluster", "main", { server: `https://${dead}` })] }),
  ],
  "a broken entry that is not in use": ["guest", () => ({ files: [named("cluster", "unused", {})] })],
  "a malformed file": ["fails", () => ({ files: ["clusters: ["] })],
  "a name twice in one file": [
    "fails",
    () => ({
      files: [
        {
          users: [
            { name: "a", user: {} },
            { name: "a", user: {} },
          ],
        },
      ],
    }),
  ],
  "a key twice in one file": [
    "admin",
    () => ({ files: ["users: []\nusers: [{name: main, user: {token: admin-token}}]"] }),
  ],
  "missing and empty entries in KUBECONFIG": ["guest", () => ({ env: { KUBECONFIG: ":absent::conf/main" } })],
  "--kubeconfig over KUBECONFIG": ["admin", ({ plane }) => ({ args: ["--kubeconfig", plane.kubeconfig] })],
  "a missing --kubeconfig": ["fails", () => ({ args: ["--kubeconfig=absent"] })],
  "the kubeconfig in HOME": [
    "admin",
    ({ plane, write }) => {
      write("home/.kube/config", readFileSync(plane.kubeconfig, "utf8"));
      return { env: { KUBECONFIG: "", HOME: plane.workspace.path("home") } };
    },
  ],

  "--context": ["guest in shop", () => ({ files: ["main", otherContext], args: ["--context=other"] })],
  "an unknown --context": ["fails", () => ({ args: ["--context=absent"] })],
  "--user": ["admin", () => ({ files: [named("user", "boss", admin)], args: ["--user=boss"] })],
  "an unknown --user": ["fails", () => ({ args: ["--user=absent"] })],
  "--cluster": ["guest", () => ({ context: { cluster: "absent" }, args: ["--cluster=main"] })],
  "an unknown --cluster": ["fails", () => ({ args: ["--cluster=absent"] })],
  "a context whose user is absent": ["fails", () => ({ context: { user: "absent" } })],
  "--server, which drops the server name": [
    "guest",
    ({ plane, dead }) => ({
      cluster: { server: `https://${dead}`, "tls-server-name": "wrong" },
      args: ["-s", plane.server],
    }),
  ],
  "flags alone": [
    "admin",
    ({ plane }) => ({
      env: { KUBECONFIG: "absent" },
      args: [`--server=${plane.server}`, "--token=admin-token", `--certificate-authority=${plane.certificate}`],
    }),
  ],
  "flags that change nothing": [
    "guest",
    () => ({ args: ["--cache-dir=cache", "--disable-compression", "--request-timeout=20"] }),
  ],
  "--kuberc": ["guest", ({ write }) => ({ args: ["--kuberc", write("kuberc", PREFERENCES)] })],
  "a missing KUBERC": ["guest", () => ({ env: { KUBERC: "absent" } })],
  "-v at its highest": ["guest", () => ({ args: ["-v=10"] })],

  "--token": ["admin", () => ({ args: ["--token=admin-token"] })],
  "a wrong token": ["fails", () => ({ user: { token: "hunter2" } })],
  "a relative token file": [
    "limited",
    ({ write }) => {
      write("conf/token", " limited-token\n");
      return { user: { tokenFile: "token" } };
    },
  ],
  "a token file beside a token": [
    "limited",
    ({ write }) => ({ user: { ...admin, tokenFile: write("token", "limited-token") } }),
  ],
  "a missing token file beside a token": ["admin", () => ({ user: { ...admin, tokenFile: "absent" } })],
  "a missing token file": ["fails", () => ({ user: { tokenFile: "absent" } })],
  "--token beside a token file": [
    "limited",
    ({ write }) => ({ user: { tokenFile: write("token", "limited-token") }, args: ["--token=admin-token"] }),
  ],
  "a token and a password": ["fails", () => ({ args: ["--username=a", "--password=hunter2"] })],

  "relative certificate files": [
    "carol",
    () => ({ user: { "client-certificate": "../carol.crt", "client-key": "../carol.key" } }),
  ],
  "certificate data": [
    "carol",
    ({ carol, plane }) => ({
      user: { "client-certificate-data": base64(carol.certFile), "client-key-data": base64(carol.keyFile) },
      cluster: { ...untrusting, "certificate-authority-data": base64(plane.certificate) },
    }),
  ],
  "certificate flags": [
    "carol",
    () => ({ user: {}, args: ["--client-certificate=carol.crt", "--client-key=carol.key"] }),
  ],
  "a certificate without its key": [
    "fails",
    ({ carol }) => ({ user: { ...admin, "client-certificate": carol.certFile } }),
  ],
  "another certificate's key": [
    "fails",
    ({ carol, root }) => ({ user: { "client-certificate": carol.certFile, "client-key": root.keyFile } }),
  ],

  "a key without a certificate": ["admin", () => ({ user: { ...admin, "client-key": "absent" } })],
  "a damaged certificate before the authority": [
    "guest",
    ({ plane, write }) => {
      const bundle = `-----BEGIN CERTIFICATE-----\n!\n-----END CERTIFICATE-----\n${readFileSync(plane.certificate, "utf8")}`;
      return { cluster: { "certificate-authority": write("bundle.crt", bundle) } };
    },
  ],
  "no authority": ["fails", () => ({ cluster: untrusting })],
  "no authority, and Node told not to care": [
    "fails",
    () => ({ cluster: untrusting, env: { NODE_TLS_REJECT_UNAUTHORIZED: "0" } }),
  ],
  "the authority in the system's store": [
    "guest",
    ({ plane }) => ({ cluster: untrusting, env: { SSL_CERT_FILE: plane.certificate } }),
  ],
  "another authority, which replaces the system's": [
    "fails",
    ({ plane, root }) => ({
      cluster: { "certificate-authority": root.certFile },
      env: { SSL_CERT_FILE: plane.certificate },
    }),
  ],
  "an intermediate as the authority": [
    "guest",
    ({ chainedFront, intermediate }) => ({
      cluster: { server: `https://127.0.0.1:${chainedFront}`, "certificate-authority": intermediate.certFile },
    }),
  ],
  "an authority as file and as data": [
    "fails",
    ({ plane }) => ({ cluster: { "certificate-authority-data": base64(plane.certificate) } }),
  ],
  "an authority and insecure-skip-tls-verify": ["fails", () => ({ cluster: { "insecure-skip-tls-verify": true } })],
  "--insecure-skip-tls-verify over an authority": [
    "guest",
    ({ root }) => ({ cluster: { "certificate-authority": root.certFile }, args: ["--insecure-skip-tls-verify"] }),
  ],
  "--certificate-authority over insecure-skip-tls-verify": [
    "fails",
    ({ root }) => ({
      cluster: { ...untrusting, "insecure-skip-tls-verify": true },
      args: ["--certificate-authority", root.certFile],
    }),
  ],
  "YAML 1.1's yes": [
    "guest",
    ({ plane }) => ({
      files: [`clusters: [{name: main, cluster: {server: "${plane.server}", insecure-skip-tls-verify: yes}}]`],
    }),
  ],
  "YAML tags, as Python writes them": [
    "admin",
    () => ({
      files: [`users: !list [{name: !!python/unicode main, user: !map {token: !!binary ${btoa(admin.token)}}}]`],
    }),
  ],
  "a server name": ["guest", (world) => ({ cluster: unspecified(world) })],
  "a wrong --tls-server-name": ["fails", () => ({ args: ["--tls-server-name=wrong"] })],

  "a path in the address": ["guest", (world) => ({ cluster: behindFront(world) })],
  "plain HTTP": ["admin", ({ plainFront }) => ({ cluster: { server: `http://127.0.0.1:${plainFront}` } })],
  "plain HTTP, which gets no token": [
    "fails",
    ({ openFront }) => ({ cluster: { server: `http://127.0.0.1:${openFront}` } }),
  ],
  "an address without a scheme": ["admin", ({ plainFront }) => ({ args: ["-s", `127.0.0.1:${plainFront}`] })],
  KUBERNETES_MASTER: [
    "admin",
    ({ plainFront }) => ({ env: { KUBECONFIG: "absent", KUBERNETES_MASTER: `http://127.0.0.1:${plainFront}` } }),
  ],

  "--as with several groups": [
    "admin as dana a b,c",
    () => ({ user: admin, args: ["--as=dana", "--as-group=a", "--as-group", "b,c"] }),
  ],
  "impersonation in the kubeconfig": [
    'admin as zoë a {"example.com/scope":["x","y"]}',
    () => ({ user: { ...admin, as: "zoë", "as-groups": ["a"], "as-user-extra": { "example.com/scope": ["x", "y"] } } }),
  ],
  "--as-group over the kubeconfig's": [
    "admin as dana b",
    () => ({ user: { ...admin, as: "dana", "as-groups": ["a"] }, args: ["--as-group=b"] }),
  ],
  "--as-uid": ["admin as dana", () => ({ user: admin, args: ["--as=dana", "--as-uid=7"] })],
  "a group without a user": ["fails", () => ({ user: admin, args: ["--as-group=a"] })],
  "impersonation without the right": ["fails", () => ({ args: ["--as=admin"] })],

  "a credential plugin as on EKS": [
    "limited",
    () => ({
      user: {
        exec: exec("{ token: process.env.WHO + process.env.WHAT, expirationTimestamp: '2099-01-01T00:00:00Z' }", {
          apiVersion: `${V1}beta1`,
          interactiveMode: undefined,
          env: [{ name: "WHO", value: "limited" }],
        }),
      },
      env: { WHAT: "-token" },
    }),
  ],
  "a credential plugin as on GKE, told of the cluster": [
    "limited",
    () => ({
      user: {
        exec: exec("{ token: info.spec.cluster.server && info.spec.cluster.config.who + '-token' }", {
          provideClusterInfo: true,
        }),
      },
      cluster: { extensions: [{ name: "client.authentication.k8s.io/exec", extension: { who: "limited" } }] },
    }),
  ],
  "a credential plugin that gives a certificate": [
    "carol",
    ({ carol }) => ({
      user: { exec: exec(JSON.stringify({ clientCertificateData: carol.cert, clientKeyData: carol.key })) },
    }),
  ],
  "a relative credential plugin": [
    "limited",
    ({ write }) => {
      write("conf/login", '#!/bin/sh\nexec node "$@"', 0o755);
      return { user: { exec: exec(limited, { command: "./login" }) } };
    },
  ],
  "--token over a credential plugin": [
    "admin",
    () => ({ user: { exec: exec(limited) }, args: ["--token=admin-token"] }),
  ],
  "a credential plugin with a PATH of its own": [
    "limited",
    () => ({ user: { exec: exec(limited, { env: [{ name: "PATH", value: "/absent" }] }) } }),
  ],
  "a credential plugin that fails": ["fails", () => ({ user: { exec: exec("process.exit(1)") } })],
  "a credential plugin that needs a terminal": [
    "fails",
    () => ({ user: { exec: exec(limited, { interactiveMode: "Always" }) } }),
  ],
  "a v1 credential plugin without a mode": [
    "fails",
    () => ({ user: { exec: exec(limited, { interactiveMode: undefined }) } }),
  ],
  "a v1alpha1 credential plugin": ["fails", () => ({ user: { exec: exec(limited, { apiVersion: `${V1}alpha1` }) } })],
  "a credential plugin that answers in another version": [
    "fails",
    () => ({ user: { exec: exec(limited) }, env: { ANSWER_AS: `${V1}beta1` } }),
  ],
  "an OIDC token": ["olga", (world) => ({ user: oidc(world, 3600) })],
  "an expired OIDC token": ["olga", (world) => ({ user: oidc(world, -60) })],
  "the gcp auth-provider": ["fails", () => ({ user: { "auth-provider": { name: "gcp" } } })],

  "proxy-url, whatever NO_PROXY says": [
    "guest by proxy to 127.0.0.1",
    ({ proxy, dead }) => ({ cluster: { "proxy-url": `http://${proxy}` }, env: { NO_PROXY: "*", HTTPS_PROXY: dead } }),
  ],
  "a SOCKS proxy-url": [
    "guest by SOCKS to kubernetes.default",
    (world) => ({ cluster: { ...byName(world), "proxy-url": `socks5://${world.socks}` } }),
  ],
  "a proxy-url with TLS": [
    "guest by TLS proxy to 127.0.0.1",
    (world) => ({ cluster: { ...behindFront(world), "proxy-url": `https://${world.tlsProxy}` } }),
  ],
  "a proxy-url of another scheme": ["fails", ({ proxy }) => ({ cluster: { "proxy-url": `ftp://${proxy}` } })],
  HTTPS_PROXY: [
    "guest by proxy to kubernetes.default",
    (world) => ({ cluster: byName(world), env: { HTTPS_PROXY: `http://${world.proxy}` } }),
  ],
  "https_proxy without a scheme": [
    "guest by proxy to kubernetes.default",
    (world) => ({ cluster: byName(world), env: { https_proxy: world.proxy } }),
  ],
  "a proxy with a password": [
    "guest by proxy to kubernetes.default",
    (world) => ({
      cluster: byName(world),
      env: { HTTPS_PROXY: `http://dana:hunter%202@${world.lockedProxy}`, DEBUG: "*" },
    }),
  ],
  "a proxy with a wrong password": [
    "fails",
    (world) => ({ cluster: byName(world), env: { HTTPS_PROXY: `http://dana:hunter3@${world.lockedProxy}` } }),
  ],
  "an IPv6 server behind a proxy": [
    "guest by proxy to [2001:db8::1]",
    (world) => ({ cluster: behindFront(world, "[2001:db8::1]"), env: { HTTPS_PROXY: world.proxy } }),
  ],
  "a server behind a proxy with a certificate for other IPs": [
    "fails",
    (world) => ({ cluster: behindFront(world, "[2001:db8::2]"), env: { HTTPS_PROXY: world.proxy } }),
  ],
  "HTTPS_PROXY and a server on loopback": ["guest", ({ proxy }) => ({ env: { HTTPS_PROXY: proxy } })],
  "HTTP_PROXY and an HTTPS server": [
    "guest",
    (world) => ({ cluster: unspecified(world), env: { HTTP_PROXY: world.proxy } }),
  ],
  "HTTP_PROXY and an HTTP server": [
    "admin by proxy to 0.0.0.0",
    ({ plainFront, proxy }) => ({ cluster: { server: `http://0.0.0.0:${plainFront}` }, env: { HTTP_PROXY: proxy } }),
  ],
  "the server's range in NO_PROXY": [
    "guest",
    (world) => ({ cluster: unspecified(world), env: { HTTPS_PROXY: world.proxy, no_proxy: "example.com, 0.0.0.0/8" } }),
  ],
  "near misses in NO_PROXY": [
    "guest by proxy to kubernetes.default",
    (world) => ({
      cluster: byName(world),
      env: { HTTPS_PROXY: world.proxy, NO_PROXY: ".kubernetes.default,fault,default:1" },
    }),
  ],
};

/**
 * Most set-ups are settled in the client, before the apiserver has a say. These have one for each way in which the
 * apiserver takes part (TLS, each kind of login, impersonation and refusals), so they also run against older releases.
 */
export const SET_UPS_FOR_EVERY_RELEASE = [
  "a token",
  "the context's namespace",
  "a wrong token",
  "certificate data",
  "no authority",
  "a server name",
  "a path in the address",
  "plain HTTP, which gets no token",
  "--as with several groups",
  "impersonation in the kubeconfig",
  "--as-uid",
  "impersonation without the right",
  "a credential plugin that gives a certificate",
  "an OIDC token",
  "an expired OIDC token",
  "HTTPS_PROXY",
];
