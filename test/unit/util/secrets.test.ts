import assert from "node:assert/strict";
import fc from "fast-check";
import { withoutSecrets } from "../../../src/util/secrets.ts";
import { SEED } from "../../support/arbitraries.ts";
import { cliOn } from "../../support/cli.ts";
import { CNI_FAILED, condition, event, LONG_AGO, node, NOW, waitingPod } from "../../support/objects.ts";

/** Ways in which programs print a credential, which stands in place of `$`. */
const FORMS = [
  'Get "https://root:$@etcd.example:2379/health": EOF',
  "https://$@git.example/repo",
  "https://root:a/$@etcd.example",
  "https://root:a@$@etcd.example",
  "https://ipam.example/v1/lease?sig=$&x=1",
  String.raw`https://ipam.example/v1?a=1\u0026b=$`,
  "dial root:$@tcp(db.example:3306)/ipam",
  "dsn=root:$@db.example:5432/ipam",
  "Authorization: Bearer $",
  "Authorization: Basic $",
  '"Authorization":["$"]',
  "sent bearer $ twice",
  'sent Bearer "$"',
  "X-Auth-Token: Token $",
  "Authorization: AWS4-HMAC-SHA256 $",
  "redis://:a/$@cache.example:6379",
  'Get "/v1/lease?sig=$"',
  '{"name":"DB_PASSWORD","value":"$"}',
  "- name: API_TOKEN\n  value: $",
  'invalid token "$"',
  "curl -u root:$ https://ipam.example",
  "db_pass=$",
  "secret_value=$",
  "password:\n  $",
  "password: $",
  "password=$",
  "password = $",
  'password="two $"',
  "password='two $'",
  'password="a\\"$"',
  "api_key=$",
  "AWS_SECRET_ACCESS_KEY=$",
  "client-key-data: $",
  "{Token:$ Server:a}",
  '{"clientSecret":"$"}',
  '{"password": "$"}',
  '{"tokens": ["a", "$"]}',
  String.raw`{\"k8s_auth_token\":\"$\"}`,
  String.raw`{\\\"password\\\":\\\"$\\\"}`,
  "agent --token $ --debug",
  "got eyJhbGciOiJub25lIn0.$.c2ln back",
  "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n$\n-----END RSA PRIVATE KEY-----",
];
const withSecret = (form, secret) => form.replace("$", secret);

const HARMLESS = [
  'plugin type="bridge" failed (add): no IP addresses available in range set: 10.244.1.1-10.244.1.254',
  'Get "https://10.96.0.1:443/api/v1/nodes/n1": dial tcp [fd00::1]:443: i/o timeout',
  "error getting ClusterInformation: connection is unauthorized: Unauthorized",
  'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found',
  'User "oidc:dana@example.com" cannot list resource "pods"',
  "cni plugin not initialized: is the agent running? Check its log",
  "failed to sync secret cache: timed out waiting for the condition",
  "pulling localhost:5000/pause:3.10@sha256:0123abcd",
  '{"secretName":"web-tls","token":"","key":null}',
];

describe("free text", () => {
  for (const form of FORMS) {
    it(`loses the credential in ${JSON.stringify(form)}`, () => {
      const scrubbed = withoutSecrets(`before ${withSecret(form, "hunter2")} after`);
      assert.match(scrubbed, /^before [^]*\(hidden\)[^]* after$/);
      assert.doesNotMatch(scrubbed, /hunter2/);
    });
  }

  it("keeps what explains a fault", () => assert.deepEqual(HARMLESS.map(withoutSecrets), HARMLESS));

  it("loses every credential of a mixed message, and is the same when scrubbed again", () => {
    const secret = fc.stringMatching(/^[a-zA-Z0-9]{0,8}$/).map((rest) => `hunter2${rest}`);
    const part = fc.oneof(
      fc.constantFrom(...HARMLESS),
      fc.tuple(fc.constantFrom(...FORMS), secret).map(([form, value]) => withSecret(form, value)),
    );
    const property = fc.property(fc.array(part, { maxLength: 6 }), (parts) => {
      const scrubbed = withoutSecrets(parts.join(" "));
      assert.doesNotMatch(scrubbed, /hunter2/);
      assert.equal(withoutSecrets(scrubbed), scrubbed);
    });
    fc.assert(property, { seed: SEED, numRuns: 1000 });
  });

  it("is cut between words if it is very long", () => {
    for (let length = 16_250; length < 16_400; length += 7) {
      const text = `${"x".repeat(length)} https://root:hunter2hunter2@etcd.example ${"y".repeat(200)}`;
      assert.doesNotMatch(withoutSecrets(text), /hunter|y{200}/);
    }
  });

  it("of events and node conditions reaches no output with its credentials", async () => {
    const message = FORMS.slice(0, 3)
      .map((form) => withSecret(form, "hunter2"))
      .join(" ");
    const stuck = waitingPod("web", { on: "n2" });
    const objects = [
      node("n1", ["192.0.2.1"], {
        ready: condition("Ready", "False", LONG_AGO, { message: `runtime network not ready: ${message}` }),
      }),
      node("n2", ["192.0.2.2"]),
      node("n3", ["192.0.2.3"], {
        conditions: [condition("NetworkUnavailable", "True", LONG_AGO, { reason: "token=hunter2", message })],
      }),
      stuck,
      event(stuck, "FailedCreatePodSandBox", CNI_FAILED + message),
    ];
    const commands = [
      "all",
      "all -ojson",
      "all -ojunit",
      "all -omarkdown",
      "all -ohtml",
      "snapshot",
      "explain pod/web",
      "explain node/n1",
    ];
    for (const command of commands) {
      const { stdout, stderr } = await cliOn(objects, [...command.split(" "), "--as-of", NOW]);
      assert.match(stdout, /\(hidden\)/, command);
      assert.doesNotMatch(stdout + stderr, /hunter2/, command);
    }
  });
});
