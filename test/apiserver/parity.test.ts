import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { ControlPlane } from "../cluster/control-plane.ts";
import { issue } from "../cluster/pki.ts";
import { freePorts, waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { inWorkspace } from "../cluster/workspace.ts";
import { audited, auditFlags, isFromPlugin } from "../support/connections/audit.ts";
import { SET_UPS, SET_UPS_FOR_EVERY_RELEASE } from "../support/connections/connection-set-ups.ts";
import { gateway, httpProxy, identityProvider, socksProxy } from "../support/connections/middlemen.ts";
import { namespace } from "../support/live.ts";
import { useReal } from "../support/tiers.ts";

/** Starts an apiserver that takes every kind of login, and the gateways and proxies that a set-up can put before it. */
async function startWorld(workspace, release) {
  const { directory } = workspace;
  const root = await issue(directory, "root");
  const intermediate = await issue(directory, "intermediate", { issuer: root, isAuthority: true });
  const hosts = "IP:127.0.0.1,IP:2001:db8::1";
  const tls = await issue(directory, "front", { issuer: root, hosts });
  const oidc = await identityProvider(workspace, tls);
  const apiserverFlags = [
    ...auditFlags(workspace),
    `--client-ca-file=${root.certFile}`,
    ...Object.entries({
      "issuer-url": oidc.url,
      "client-id": "kubectl",
      "ca-file": root.certFile,
      "username-prefix": "-",
    }).map(([name, value]) => `--oidc-${name}=${value}`),
  ];
  const plane = await ControlPlane.inWorkspace(workspace, { release, apiserverFlags });
  await plane.create(namespace("shop"), namespace("other"));
  await plane.kubectl(["create", "clusterrole", "pods", "--verb=list,get", "--resource=pods,namespaces"]);
  await plane.kubectl(["create", "clusterrolebinding", "pods", "--clusterrole=pods", "--group=system:authenticated"]);
  await waitFor(
    "OIDC",
    async () => (await plane.tryKubectl(["get", "pods", `--token=${oidc.idToken("olga", 60)}`])).code === 0,
  );

  const routes = new Set();
  const recordRoute = (name) => (host) => routes.add(`${name} to ${host.replace(/:\d+$/, "")}`);
  return {
    plane,
    routes,
    root,
    intermediate,
    oidc,
    carol: await issue(directory, "carol", { issuer: root }),
    port: new URL(plane.server).port,
    dead: `127.0.0.1:${(await freePorts(1))[0]}`,
    front: await gateway(plane, { tls, prefix: "/k8s/clusters/c-1" }),
    chainedFront: await gateway(plane, { tls: await issue(directory, "chained", { issuer: intermediate, hosts }) }),
    plainFront: await gateway(plane, { token: "admin-token" }),
    openFront: await gateway(plane),
    proxy: `127.0.0.1:${await httpProxy(workspace, recordRoute("proxy"))}`,
    lockedProxy: `127.0.0.1:${await httpProxy(workspace, recordRoute("proxy"), { login: "dana:hunter 2" })}`,
    tlsProxy: `127.0.0.1:${await httpProxy(workspace, recordRoute("TLS proxy"), { tls })}`,
    socks: `127.0.0.1:${await socksProxy(workspace, recordRoute("SOCKS"))}`,
    /** Writes a file into the workspace, which is also HOME and the working directory. */
    write(name, content, mode) {
      const path = workspace.path(name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode });
      return path;
    },
    stop: () => plane.stop(),
  };
}

for (const release of RELEASES) {
  describe(`kubectl and the plugin, against apiserver ${release},`, function () {
    this.timeout(120_000);
    let world;
    useReal(async () => (world = await inWorkspace((workspace) => startWorld(workspace, release))));

    /**
     * Runs a client, and tells as whom, in which namespace and by which route it listed pods. The files are written anew
     * each time, because a client may change them.
     */
    async function observe(setUp, words) {
      const { plane, routes, write } = world;
      const {
        args = [],
        env = {},
        files = [],
        user = { token: "guest-token" },
        cluster,
        context,
        namespace,
      } = setUp(world);
      const config = {
        "current-context": "main",
        contexts: [{ name: "main", context: { cluster: "main", user: "main", namespace, ...context } }],
        clusters: [
          { name: "main", cluster: { server: plane.server, "certificate-authority": plane.certificate, ...cluster } },
        ],
        users: [{ name: "main", user }],
      };
      const main = write("conf/main", config);
      const KUBECONFIG = [
        ...files.map((file, n) => (file === "main" ? main : write(`conf-${n}/config`, file))),
        main,
      ].join(delimiter);
      routes.clear();
      const { result, requests } = await audited(plane, () =>
        plane.tryKubectl([...words, ...args], { env: { KUBECONFIG, ...env } }),
      );
      if (result.code !== 0) return { result, outcome: "fails" };
      const request = requests.findLast(({ objectRef }) => objectRef?.resource === "pods");
      assert.equal(isFromPlugin(request), words[0] === "network-inspect");
      const { impersonatedUser: as, objectRef } = request;
      const outcome = [
        request.user.username,
        ...(as ? ["as", as.username, ...as.groups.filter((group) => !group.startsWith("system:"))] : []),
        ...(as?.extra ? [JSON.stringify(as.extra)] : []),
        ...(objectRef.namespace === "default" ? [] : ["in", objectRef.namespace]),
        ...[...routes].map((route) => `by ${route}`),
      ];
      return { result, outcome: outcome.join(" "), uid: as?.uid };
    }

    const situations = release === DEFAULT_RELEASE ? Object.keys(SET_UPS) : SET_UPS_FOR_EVERY_RELEASE;
    for (const situation of situations) {
      const [expected, setUp] = SET_UPS[situation];
      it(`${expected === "fails" ? "both fail" : "agree"} with ${situation}`, async () => {
        const theirs = await observe(setUp, ["get", "pods"]);
        const ours = await observe(setUp, ["network-inspect", "pods", "--rule=pod-ip-invalid"]);
        assert.equal(theirs.outcome, expected, `kubectl: ${theirs.result.stderr}`);
        assert.deepEqual([ours.outcome, ours.uid], [expected, theirs.uid], ours.result.stderr);
        assert.equal(ours.result.code, expected === "fails" ? 2 : 0);
        assert.doesNotMatch(ours.result.stdout + ours.result.stderr, /unexpected failure|-token\b|hunter|PRIVATE/);
      });
    }

    if (release === DEFAULT_RELEASE) {
      it("both keep the query of the server's address to themselves", async () => {
        const server = `--server=${world.plane.server}?key=hunter2`;
        for (const words of [
          ["get", "pods"],
          ["network-inspect", "pods"],
        ]) {
          const { requests } = await audited(world.plane, () => world.plane.kubectl([...words, server]));
          assert.ok(requests.some(({ objectRef }) => objectRef?.resource === "pods"));
          assert.doesNotMatch(requests.map(({ requestURI }) => requestURI).join(), /hunter2/);
        }
      });

      // kubectl does this only from 1.35 on, so the one of these tests cannot be compared.
      it("differ in that the plugin lets each certificate flag replace embedded data", async () => {
        const embedded = (certificate, key) => ({
          "client-certificate-data": readFileSync(certificate.certFile, "base64"),
          "client-key-data": readFileSync(key.keyFile, "base64"),
        });
        const { root, carol } = world;
        const setUps = [
          { user: embedded(root, root), args: ["--client-certificate=carol.crt", "--client-key=carol.key"] },
          { user: embedded(root, carol), args: ["--client-certificate=carol.crt"] },
          { user: embedded(carol, root), args: ["--client-key=carol.key"] },
        ];
        for (const setUp of setUps) {
          const { outcome, result } = await observe(() => setUp, ["network-inspect", "pods", "--rule=pod-ip-invalid"]);
          assert.equal(outcome, "carol", result.stderr);
        }
      });
    }

    it("leave the next OIDC refresh token in the kubeconfig", async () => {
      const [, setUp] = SET_UPS["an expired OIDC token"];
      await observe(setUp, ["network-inspect", "pods", "--rule=pod-ip-invalid"]);
      assert.match(readFileSync(world.plane.workspace.path("conf/main"), "utf8"), /refresh-token: olga\/\S+\+/);
    });
  });
}
