import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { ProgressLine } from "../../../src/cli/progress.ts";
import { kubercInForce, requireAllowedPlugin } from "../../../src/sources/kubeconfig/kuberc.ts";
import { proxyFor } from "../../../src/sources/live/transport/proxy.ts";
import { freePorts, run } from "../../cluster/processes.ts";
import { assertRefused, cli, reportOn, useScratch } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { node, ownedBy, pod } from "../../support/objects.ts";

describe("NO_PROXY", () => {
  const rows = [
    [
      "api.example.com",
      ["*", "example.com", ".example.com", "*.example.com", "API.example.com:443", "a, api.example.com"],
      ["ample.com", ".api.example.com", "example.com:80", ",", "0.0.0.0/0"],
    ],
    ["10.1.2.3:6443", ["10.1.2.3", "10.1.2.3:6443", "10.0.0.0/8"], ["2.3", "10.1.2.3:443", "10.2.0.0/16", "::/0"]],
    ["[fd00::1]:6443", ["fd00:0::1", "[fd00::1]:6443", "fd00::/64"], ["[fd00::1]:443", "fd00::2"]],
    ["localhost", [""], []],
    ["[::1]", [""], []],
  ];
  for (const [host, exempting, others] of rows) {
    it(`exempts ${host} only where it should`, () => {
      const exempts = (NO_PROXY) =>
        !proxyFor(new URL(`https://${host}`), undefined, { HTTPS_PROXY: "proxy.test", NO_PROXY });
      assert.deepEqual([...exempting, ...others].filter(exempts), exempting);
    });
  }
});

describe("kuberc's policy on credential plugins", () => {
  const scratch = useScratch();
  const check = (command, preferences, env) => () =>
    requireAllowedPlugin(command, kubercInForce(undefined, { KUBERC: scratch("kuberc", preferences), ...env }), {
      PATH: "/bin",
    });
  const listing = (entry) => ({ credentialPluginPolicy: "Allowlist", credentialPluginAllowlist: [entry] });

  it("lets through what it lists, by name or by path", () => {
    assert.doesNotThrow(check("sh", {}));
    assert.doesNotThrow(check("sh", listing({ name: "sh" })));
    assert.doesNotThrow(check("sh", listing({ command: "/bin/sh" })));
  });

  it("stops the rest, unless kuberc is off", () => {
    assert.throws(check("./sh", listing({ name: "sh" })), /"Allowlist" in .* forbids credential plugin ".\/sh"/);
    assert.throws(check("sh", { credentialPluginPolicy: "DenyAll" }), /forbids/);
    assert.doesNotThrow(check("sh", { credentialPluginPolicy: "DenyAll" }, { KUBECTL_KUBERC: "false" }));
  });

  it("comes from --kuberc before KUBERC", async () => {
    const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "true" };
    const env = {
      KUBECONFIG: scratch("config", { users: [{ name: "a", user: { exec } }] }),
      KUBERC: scratch("rc", {}),
    };
    const strict = scratch("strict", { credentialPluginPolicy: "DenyAll" });
    const flags = ["--user=a", "--server=https://127.0.0.1:1", `--kuberc=${strict}`];
    assertRefused(await cli(["pods", ...flags], { env }), /"DenyAll" in \S+strict forbids/);
    assertRefused(await cli(["pods", ...flags, "--kuberc=absent"], { env }), /no kuberc found at absent/);
    assertRefused(await cli(["pods", ...flags], { env: { ...env, KUBERC: "off" } }), /turns kuberc off/);
  });
});

describe("a suggested command", () => {
  it("carries the connection flags, but no secret", async () => {
    const objects = [
      node("n1"),
      pod("agent", ["192.0.2.9"], { hostNetwork: true, meta: ownedBy("DaemonSet", "agent") }),
    ];
    const flags = ["--token=hunter2", "-s", "https://dana:hunter2@api.test", "--as=a", "--as-group=b", "--as-group=c"];
    assert.deepEqual((await reportOn(objects, ["pods", ...flags])).findings[0].commands, [
      "kubectl --server=https://api.test --as=a --as-group=b --as-group=c delete pod agent -n default",
    ]);
  });
});

describe("a secret in an address", () => {
  const against = useFakeServer();

  const servers = {
    "https://api.test:6443?key=hunter2": "--server=https://api.test:6443 ",
    "https://api.test/k8s/c-1?user=a@hunter2#hunter2": "--server=https://api.test/k8s/c-1 ",
    "dana:hun@hunter2@api.test:8080": "--server=api.test:8080 ",
    "https://dana:hunter2?@api.test": "",
  };
  for (const [server, flag] of Object.entries(servers)) {
    it(`is left out of a command suggested for ${server}`, async () => {
      const agent = pod("agent", ["192.0.2.9"], { hostNetwork: true, meta: ownedBy("DaemonSet", "agent") });
      const { findings } = await reportOn([node("n1"), agent], ["pods", "-s", server]);
      assert.deepEqual(findings[0].commands, [`kubectl ${flag}delete pod agent -n default`]);
    });
  }

  it("is left out of the log and the error when the server does not answer", async () => {
    const [port] = await freePorts(1);
    const { stderr } = await cli(["pods", "-v=9", `--server=https://dana:hunter2@127.0.0.1:${port}/a?key=hunter2`]);
    assert.match(stderr, /^GET https:\/\/127\.0\.0\.1:\d+\/a\/version connection refused[^]*^error: cannot use/m);
    assert.doesNotMatch(stderr, /hunter2|dana/);
  });

  it("is left out of the log when a redirect brings it", async () => {
    const routes = {
      "/api/v1/nodes": (_, response) => response.writeHead(307, { Location: "/moved?session=hunter2" }).end(),
      "/moved": () => page("Node", []),
    };
    const { stderr } = await against(routes, ["nodes", "-v=9"]);
    assert.match(stderr, /\/moved 200/);
    assert.doesNotMatch(stderr, /hunter2/);
  });
});

describe("independent lists", () => {
  const against = useFakeServer();
  it("are asked for side by side", async () => {
    const waiting = [];
    const onceBothAreAsked = (kind) => (_, response) => {
      if (waiting.push(() => response.end(JSON.stringify(page(kind, [])))) === 2)
        for (const answer of waiting) answer();
    };
    const routes = { "/api/v1/pods": onceBothAreAsked("Pod"), "/api/v1/nodes": onceBothAreAsked("Node") };
    assert.equal((await against(routes, ["pods", "-A", "--request-timeout=5s"])).code, 0);
  });
});

describe("the progress line", () => {
  const written = (canRedraw, quietMs) => {
    let text = "";
    const line = new ProgressLine({ canRedraw, columns: 80, write: (piece) => (text += piece) }, quietMs);
    line.update("pods", 500, 30_000);
    line.update("nodes", 1000);
    line.clear();
    return text;
  };
  it("follows the longest list on a terminal, and is erased", () => {
    assert.equal(written(true, 0), "\r\u001b[KReading pods: 500 of 30,000\r\u001b[K");
  });
  it("is absent from a pipe, and from a short run", () =>
    assert.equal(written(false, 0) + written(true, Infinity), ""));
});

describe("the built plugin behind a proxy", () => {
  const scratch = useScratch();
  const through = async (answer) => {
    const sockets = [];
    const proxy = createServer((socket) =>
      sockets.push(socket.on("error", () => {}).on("data", () => socket.write(answer))),
    );
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const env = { HOME: scratch(), HTTPS_PROXY: `127.0.0.1:${proxy.address().port}` };
    const flags = ["--server=https://api.test", "--token=a", "--request-timeout=1s"];
    const result = await run([process.execPath, "bin/kubectl-network-inspect", "pods", ...flags], { env });
    proxy.close();
    for (const socket of sockets) socket.destroy();
    return result;
  };

  it("that never answers still exits", async () => assertRefused(await through(""), /through the proxy .* within 1 s/));
  it("that refuses the tunnel blames the proxy, not the role", async () => {
    assertRefused(
      await through("HTTP/1.1 403 Forbidden\r\n\r\n"),
      /the proxy refused the tunnel with 403\nCheck the proxy/,
    );
  });
});
