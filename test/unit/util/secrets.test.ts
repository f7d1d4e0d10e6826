import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { withoutSecrets } from "../../../src/util/secrets.ts";
import { SEED } from "../../support/arbitraries.ts";
import { cliOn } from "../../support/cli.ts";
import { CNI_FAILED, condition, event, LONG_AGO, node, NOW, waitingPod } from "../../support/objects.ts";

/** Ways in which programs print a credential, which stands in place of `$`. */
const FORMS = [
  'invalid secret "$"',
  "client_secret $ was refused",
  "pin $",
  "redis AUTH $",
  "password for user admin is $",
  "mysql -uroot -p$",
  "passphrase: correct horse $,",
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
  "agent --token $ --debug=true",
  "got eyJhbGciOiJub25lIn0.$.c2ln back",
  "psk=$",
  "psk: $",
  '{"PSK":"$"}',
  '{"ipam":{"type":"etcd","n":1,"anything":"two $"}}',
  '{ "anything": [ "$" ] }',
  "<anything>$</anything>",
  "sv=1&sig=$",
  "a=1,anything='two $'",
  "anything => $",
  "{Anything:$ Server:a}",
  "{anything: $}",
  "config:\n  anything: $\n",
  "agent --anything $",
  "rejected login root/$",
  "the password is $",
  "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n$\n-----END RSA PRIVATE KEY-----",
];
const withSecret = (form, secret) => form.replace("$", () => secret);

/** Credentials, and places where nothing says that they are. */
const BARE = [
  "hunter2",
  "Tr0ub4dor&3",
  "supersecret",
  "OPENSESAME",
  "xkqzjwpvhrmt",
  "qHzTkPwLmXbV",
  "abcdef.0123456789abcdef",
  "sk-live-4f9a8b7c6d",
  "ab1-cd2-ef3-gh4",
  "1b4e28ba-2fa1-11d2-883f-0016d3cca427",
];
const PLACES = ["$", "etcd rejected $.", 'got "$" back', "error: $", "open /run/$/lease", "reason=$", "(sent $)"];

const HARMLESS = [
  'failed to lookup master "enp0s31f6": Link not found',
  "could not attach eni-0a1b2c3d4e5f67890 in subnet-0a1b2c3d, or find cali1a2b3c4d5e6",
  "hcnCreateEndpoint failed in Win32: 0x1392",
  'secret "registry" not found',
  'plugin type="bridge" failed (add): no IP addresses available in range set: 10.244.1.1-10.244.1.254',
  'Get "https://10.96.0.1:443/api/v1/nodes/n1": dial tcp [fd00::1]:443: i/o timeout',
  "error getting ClusterInformation: connection is unauthorized: Unauthorized",
  'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found',
  'User "oidc:dana@example.com" cannot list resource "pods"',
  "cni plugin not initialized: is the agent running? Check its log",
  "failed to sync secret cache: timed out waiting for the condition",
  "pulling localhost:5000/pause:3.10@sha256:0123abcd",
  '{"secretName":"web-tls","token":"","key":null}',
  "0/5 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }",
  "4 node(s) didn't have free ports for the requested pod ports",
  "runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error",
  `rpc error: code = Unknown desc = failed to setup network for sandbox "${"0123abcd".repeat(8)}": plugin failed`,
  "loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file or directory",
  '"cni0" already has an IP address different from 10.244.1.1/24',
  "Assigned 0 out of 1 requested IPv4 addresses; range fd00:10:244::1-fd00:10:244::ff",
  "back-off 5m0s restarting failed container=web pod=web-7d4b9c8f6d-x2x9z_shop",
  "dial tcp: lookup gke-prod-pool1-3fa8c2d1-x7k2 on 127.0.0.53:53: no such host",
  "x509: certificate has expired: current time 2026-01-02T03:04:05Z is after 2025-01-02T03:04:05Z",
  'User "system:serviceaccount:kube-system:calico-node" cannot get resource "clusterinformations"',
  '{"ipam":{"type":"host-local","subnet":"10.0.0.0/8","upstream":"10.0.0.1","masquerade":true}}',
  "OOMKilled CrashLoopBackOff CIDRNotAvailable CalicoIsUp IPAMRequestSatisfied out_of_ips MountVolume.SetUp",
];

describe("free text", () => {
  for (const form of FORMS) {
    it(`loses the credential in ${JSON.stringify(form)}`, () => {
      // The credential is a plain word, so only its place gives it away.
      const scrubbed = withoutSecrets(`before ${withSecret(form, "swordfish")} after`);
      assert.match(scrubbed, /^before [^]*\(hidden\)[^]* after$/);
      assert.doesNotMatch(scrubbed, /swordfish/);
    });
  }

  it("keeps what explains a fault", () =>
    assert.deepEqual(
      HARMLESS.map((each) => withoutSecrets(each)),
      HARMLESS,
    ));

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

  for (const secret of BARE) {
    it(`loses ${secret} wherever it stands`, () => {
      for (const place of PLACES)
        assert.equal(withoutSecrets(withSecret(place, secret)), withSecret(place, "(hidden)"));
    });
  }

  it("loses a generated credential that nothing points to", () => {
    const bytes = fc.string().map((seed) => createHash("sha256").update(seed).digest());
    const encoding = fc.constantFrom("hex", "base64", "base64url");
    const property = fc.property(bytes, encoding, fc.constantFrom(...PLACES), (random, form, place) => {
      const secret = random.toString(form).slice(0, 24);
      assert.ok(!withoutSecrets(withSecret(place, secret)).includes(secret), secret);
    });
    fc.assert(property, { seed: SEED, numRuns: 1000 });
  });

  it("loses the value of any unknown key, even a word or a number", () => {
    const key = fc.stringMatching(/^x[a-z_]{1,10}x$/);
    const form = fc.constantFrom("K=$", 'K="$"', '{"K":"$"}', '{"K": $}', "<K>$</K>", "--K $", "{K:a$}", "a\nK: $\n");
    const property = fc.property(key, form, fc.constantFrom("swordfish", "314159"), (name, setting, value) => {
      assert.doesNotMatch(withoutSecrets(withSecret(setting.replaceAll("K", name), value)), /swordfish|314159/);
    });
    fc.assert(property, { seed: SEED, numRuns: 300 });
  });

  it("keeps an odd name only if it is known to be one", () => {
    const text = "cannot add shop/db7f3a9c-0 now";
    assert.equal(withoutSecrets(text), "cannot add (hidden) now");
    assert.equal(withoutSecrets(text, ["db7f3a9c-0"]), text);
  });

  it("is cut between words if it is very long", () => {
    for (let length = 16_250; length < 16_400; length += 7) {
      const text = `${"x".repeat(length)} https://root:hunter2hunter2@etcd.example ${"y".repeat(200)}`;
      assert.doesNotMatch(withoutSecrets(text), /hunter|y{200}/);
    }
  });

  it("of events and node conditions reaches no output with its credentials", async () => {
    const message = ["etcd rejected $", '{"PSK":"$"}', ...FORMS.slice(0, 3)]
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
      "all -owide",
      "all -ojson",
      "all -oyaml",
      "all -ojunit",
      "all -omarkdown",
      "all -ohtml",
      "snapshot",
      "snapshot -oyaml",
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
