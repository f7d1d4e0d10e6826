import { delimiter } from "node:path";
import { freePorts } from "../../cluster/processes.ts";
import { assertRefused, cli, useScratch } from "../../support/cli.ts";

describe("a kubeconfig that does not work", () => {
  const scratch = useScratch();
  let server;
  before(async () => (server = `https://127.0.0.1:${(await freePorts(1))[0]}`));
  const config = (user = {}, cluster = {}) => ({
    "current-context": "dev",
    contexts: [{ name: "dev", context: { cluster: "dev", user: "dana" } }],
    clusters: [{ name: "dev", cluster: { server, ...cluster } }],
    users: [{ name: "dana", user }],
  });
  const using = (content, ...args) => cli(["nodes", "--kubeconfig", scratch("config", content), ...args]);
  const apiVersion = "client.authentication.k8s.io/v1beta1";
  const exec = (script) => ({
    exec: { apiVersion, command: process.execPath, args: ["-e", script], interactiveMode: "Never" },
  });

  it("is missing", async () => {
    assertRefused(await cli(["pods"]), /no kubeconfig found\n.*-f/);
    assertRefused(await cli(["pods"], { env: { HOME: scratch() } }), /no kubeconfig found at .*\.kube.config/);
    assertRefused(
      await cli(["pods"], { env: { KUBECONFIG: [scratch("a"), scratch("b")].join(delimiter) } }),
      /found at .*a or .*b/,
    );
  });

  it("selects no context, or an unknown one", async () => {
    assertRefused(await using(""), /sets no current context/);
    assertRefused(await using(config(), "--context", "prod"), /no context "prod"\n.*it has "dev"/);
  });

  it("is malformed, and its token is not repeated", async () => {
    assertRefused(
      await using("users:\n- user:\n    token: hunter2\n   name: x\n"),
      /^(?![^]*hunter2).*not valid YAML at line 4/,
    );
    assertRefused(await using({ clusters: {} }), /clusters should be a list/);
    assertRefused(await using({ users: [{ name: "a" }, { name: "a" }] }), /defines user "a" twice/);
  });

  it("has no server, or one that does not answer", async () => {
    assertRefused(await using(config({}, { server: "" })), /no usable server address/);
    assertRefused(await using(config()), /context "dev" at 127\.0\.0\.1:\d+: connection refused/);
  });

  it("names a file that is not there", async () => {
    assertRefused(await using(config({ tokenFile: "absent-token" })), /absent-token: no such file/);
  });

  it("has credentials that cannot work, and says so rather than going without", async () => {
    assertRefused(
      await using(config({ "auth-provider": { name: "gcp" } })),
      /no longer supports the auth-provider "gcp"/,
    );
    assertRefused(await using(config({ "client-certificate-data": "AAAA" })), /certificate but no key/);
    assertRefused(await using(config({ token: "hunter2\nx" })), /^(?![^]*hunter2).*cannot load the credentials/);
  });

  it("has a proxy that does not answer", async () => {
    const proxy = server.replace("https://", "http://dana:hunter2@");
    assertRefused(
      await using(config({}, { "proxy-url": proxy })),
      /^(?![^]*hunter2).*through the proxy at 127\.0\.0\.1/,
    );
  });

  it("has a credential plugin that is missing, fails or prints something else", async () => {
    assertRefused(
      await using(config({ exec: { apiVersion, command: "./absent", installHint: "Ask IT." } })),
      /cannot run credential plugin.*\nAsk IT\./,
    );
    assertRefused(await using(config(exec("process.exit(4)"))), /failed \(exit code 4\)/);
    assertRefused(await using(config(exec("console.log('hunter' + 2)"))), /^(?![^]*hunter2).*printed no credential/);
  });
});
