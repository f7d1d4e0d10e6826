import assert from "node:assert/strict";
import fc from "fast-check";
import { Pod } from "../../../src/resources/core/pod.ts";
import { SEED } from "../../support/arbitraries.ts";
import { pod } from "../../support/objects.ts";

const rawPod = (containers) =>
  pod("a", [], { spec: { containers: containers.map((each, index) => ({ name: `c${index}`, ...each })) } });
const running = (line, more = {}) => ({ command: line.split(" "), ...more });
const given = (variables, more = {}) => ({
  env: Object.entries(variables).map(([name, value]) => ({ name, value })),
  ...more,
});
const declares = (...numbers) => ({ ports: numbers.map((containerPort) => ({ containerPort })) });
const probes = (port, host) => ({ livenessProbe: { httpGet: { host, port } } });

function loopbackOf(containers) {
  const raw = rawPod(containers);
  const decoded = Pod.decode(raw);
  assert.deepEqual(Pod.decode(Pod.save(raw, decoded)).ports, decoded.ports, "a snapshot keeps the same");
  return decoded.ports.loopback.map(({ host, port, shownBy }) => `${shownBy} ${host}:${port}`);
}

const FOUND = {
  "an address to listen on": [[running("app --web.listen-address=127.0.0.1:9090")], "binding 127.0.0.1:9090"],
  "the same in a variable": [[given({ LISTEN_ADDR: "localhost:81" })], "binding localhost:81"],
  "IPv6 loopback": [[running("app --listen [::1]:81")], "binding [::1]:81"],
  "a host and a port in two flags": [[running("uvicorn --host 127.0.0.1 --port 8000")], "binding 127.0.0.1:8000"],
  "a host and the only declared port": [[running("redis --bind 127.0.0.1", declares(6379))], "binding 127.0.0.1:6379"],
  "only the URL that has no other beside it": [
    [
      running(
        "etcd --listen-client-urls=http://127.0.0.1:2379,http://192.0.2.1:2379 --listen-metrics-urls=http://127.0.0.1:2381",
      ),
    ],
    "binding 127.0.0.1:2381",
  ],
  "a component's usual port": [[running("kube-scheduler --bind-address=127.0.0.1")], "binding 127.0.0.1:10259"],
  "a component's own port": [
    [running("/bin/kube-scheduler --bind-address=127.0.0.1 --secure-port=999")],
    "binding 127.0.0.1:999",
  ],
  "HOST, which may only be for links": [[given({ HOST: "localhost", PORT: "4000" })], "hint localhost:4000"],
  "a script, which may start the server again": [
    [{ command: ["sh", "-c", "db --bind-address=127.0.0.1 --port=3306 & setup; exec db"] }],
    "hint 127.0.0.1:3306",
  ],
  "a probe's host": [[probes(9099, "localhost")], "probe localhost:9099"],
};

const NOT_FOUND = {
  "an upstream": [running("proxy --upstream=http://127.0.0.1:8080/")],
  "a client of the container beside it": [running("exporter --host=127.0.0.1 --port=5432"), {}],
  "a database's host": [given({ DB_HOST: "127.0.0.1", DB_PORT: "5432" })],
  "an advertised listener": [given({ KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://localhost:9092" })],
  "a proxy that takes the same port on the pod's IP": [
    running("app --listen=127.0.0.1:9100"),
    running("proxy --secure-listen-address=[$(IP)]:9100"),
  ],
  "a proxy that declares the same port": [running("app --listen=127.0.0.1:9100"), declares(9100)],
  "a second address after a space": [running("redis --bind 127.0.0.1 $(POD_IP)", declares(6379))],
  "a second address after a comma": [running("mongod --bind_ip localhost,$(HOSTNAME)", declares(27017))],
  "a repeated flag": [running("app --bind 127.0.0.1:80 --bind 0.0.0.0:80")],
  "a variable that a flag overrides": [running("app --host 0.0.0.0", given({ LISTEN: "127.0.0.1:80" }))],
  "a port that the kubelet probes at the pod's IP": [running("app --listen=127.0.0.1:80", probes(80))],
  "a host that could be for any of several ports": [running("app --bind-address=127.0.0.1", declares(80, 81))],
  "the probe of a declared port": [{ ...probes(1936, "localhost"), ...declares(1936) }],
  "the probe of a component that listens everywhere": [running("kube-apiserver", probes(6443, "127.0.0.1"))],
  "kube-proxy's --bind-address": [running("kube-proxy --bind-address=127.0.0.1", declares(10249))],
  "a flag that kube-proxy ignores": [running("kube-proxy --config=/c --metrics-bind-address=127.0.0.1:10249")],
};

describe("the ports that a pod binds to loopback", () => {
  for (const [situation, [containers, expected]] of Object.entries(FOUND)) {
    it(`are shown by ${situation}`, () => assert.deepEqual(loopbackOf(containers), [expected]));
  }
  for (const [situation, containers] of Object.entries(NOT_FOUND)) {
    it(`are not shown by ${situation}`, () => assert.deepEqual(loopbackOf(containers), []));
  }

  it("never include one that is also bound to every address, and survive a snapshot whatever the arguments", () => {
    const word = fc.constantFrom(..."--bind --host --port -b --listen=127.0.0.1:80 localhost ::1 80 81 , ;".split(" "));
    const holds = fc.property(fc.array(fc.oneof(word, word, fc.string())), (args) => {
      loopbackOf([{ args }]);
      const found = loopbackOf([{ args: [...args, "--verbose", "--listen=0.0.0.0:80"] }]);
      assert.ok(!found.some((each) => each.endsWith(":80")));
    });
    fc.assert(holds, { seed: SEED, numRuns: 300 });
  });
});
