import assert from "node:assert/strict";
import fc from "fast-check";
import { Pod } from "../../../src/resources/core/pod.ts";
import { SEED } from "../../support/arbitraries.ts";
import { pod } from "../../support/objects.ts";
import { containerWithSecret } from "../../support/planted-secrets.ts";

const rawPod = (container) => pod("shop/a", [], { spec: { containers: [{ name: "main", ...container }] } });
const given = (variables) => ({ env: Object.entries(variables).map(([name, value]) => ({ name, value })) });
const running = (line) => ({ command: line.split(" ") });
const script = (text) => ({ command: ["/bin/sh", "-c"], args: [text] });

function dialsOf(container) {
  const raw = rawPod(container);
  const decoded = Pod.decode(raw);
  const saved = JSON.parse(JSON.stringify(Pod.save(raw, decoded)));
  assert.deepEqual(Pod.decode(saved).dials, decoded.dials, "a snapshot keeps the same");
  return decoded.dials.map(({ host, port }) => (port ? `${host}:${port}` : host));
}

const FOUND = {
  "a host": [given({ CACHE_HOST: "cache" }), "cache"],
  "a host with its port beside it": [given({ PGHOST: "db.data", PGPORT: "5432" }), "db.data:5432"],
  "a list of addresses": [given({ BOOTSTRAP_SERVERS: "q-0.q:9092,q-1.q:9092" }), "q-0.q:9092", "q-1.q:9092"],
  "a URL, with its scheme's port": [given({ API: "https://api.pay.svc/v1?a=b" }), "api.pay.svc:443"],
  "a URL with a port beside it": [given({ API_URL: "http://api", API_PORT: "81" }), "api"],
  "a list of URLs": [given({ PEERS: "http://a:1,http://b:2" }), "a:1", "b:2"],
  "a URL with a password that has @ and :": [given({ DB: "postgres://me:a@b:c@db:5432/x" }), "db:5432"],
  "a URL with several hosts": [given({ DB: "mongodb://me:a,b@m1:1,m2:2/x" }), "m1:1", "m2:2"],
  "a URL whose password is a reference": [given({ DB: "amqp://me:$(PASSWORD)@mq:5672" }), "mq:5672"],
  "JDBC in Java's options": [given({ JAVA_OPTS: "-Xmx1g -Ddb.url=jdbc:sqlserver://db:1433;user=me" }), "db:1433"],
  "gRPC's form": [running("app --backend=dns:///api:50051"), "api:50051"],
  "libpq's pairs": [given({ DB_DSN: "user=me host=db port=5433 password=x" }), "db:5433"],
  ".NET's pairs": [given({ ConnectionStrings__Shop: "Server=tcp:db,1433;Password=x" }), "db:1433"],
  "Go's form for MySQL": [given({ DSN: "me:a/b@tcp(db:3306)/x?y=z" }), "db:3306"],
  "a flag and the word after it": [running("app --redis-addr cache:6379"), "cache:6379"],
  "references to earlier variables and to the namespace": [
    {
      env: [
        { name: "NS", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
        { name: "NAME", value: "api" },
      ],
      args: ["--url=http://$(NAME).$(NS):81"],
    },
    "api.shop:81",
  ],
  "the later of two variables": [{ env: ["a", "b"].map((value) => ({ name: "DB_HOST", value })) }, "b"],
  "a wait with netcat": [script("until nc -z -w 2 db 5432; do echo waiting; sleep 1; done"), "db:5432"],
  "a wait with nslookup": [script("until nslookup db >/dev/null 2>&1; do sleep 1; done"), "db"],
  "a wait with a database's client": [script("set -e\nwhile ! pg_isready -h db -p 5433\ndo sleep 1; done"), "db:5433"],
  "a wait with curl": [script('code=$(curl -s "http://api:81/up") || exit 1'), "api:81"],
  "a wait with wait-for-it": [running("./wait-for-it.sh -t 30 db:5432 -- app"), "db:5432"],
};

const NOT_FOUND = {
  "names outside the cluster": given({ A_HOST: "db.example.com", B_URL: "https://example.org", C_HOST: "a.b.corp" }),
  "IPs and loopback": given({ A_HOST: "10.0.0.1", B_URL: "http://[fd00::1]:80", C_ADDR: "localhost:80" }),
  "references that cannot be expanded": given({ A_URL: "http://$(LATER):80", B_URL: "http://$$(LATER)", LATER: "a" }),
  "a reference to a secret": given({ TOKEN: "abc", API_URL: "http://$(TOKEN)" }),
  "words that are no hosts": given({ WEB_SERVER: "nginx", USE_HOST: "true", RABBITMQ_VHOST: "prod", HOST: "me" }),
  "an image, a time and a ratio": given({ IMAGE: "redis:7", AT: "12:30", OWNER: "app:1000" }),
  "its own names": given({ PUBLIC_URL: "http://shop", ADVERTISED_ADDR: "me:80", ALLOWED_HOSTS: "a:1" }),
  "the names for a certificate": running("certgen --host=hook,hook.shop.svc"),
  "buckets, sockets and paths": given({ A_URL: "s3://logs/a", B_ENDPOINT: "unix:///csi.sock", C_ENDPOINT: "api/v1" }),
  "a URL that could end at either @": given({ DB_URL: "postgres://me:12/34@db/x" }),
  "a script's comments, messages and files": script("# http://a\necho http://b\ncat <<E\nhttp://c\nE"),
  "netcat as a server": script("nc -l -s any 80"),
  "another language's program": { command: ["python", "-c", "print( http://a )"] },
};

describe("the hosts that a pod dials", () => {
  for (const [situation, [container, ...expected]] of Object.entries(FOUND)) {
    it(`are found in ${situation}`, () => assert.deepEqual(dialsOf(container), expected));
  }
  for (const [situation, container] of Object.entries(NOT_FOUND)) {
    it(`are not found in ${situation}`, () => assert.deepEqual(dialsOf(container), []));
  }

  it("are shared by replicas", () => {
    const [a, b] = ["a", "b"].map(() => Pod.decode(rawPod(given({ DB_HOST: "db" }))).dials);
    assert.equal(a, b);
  });

  it("hold no part of a planted secret, in the pod or in its saved form", () => {
    const holds = fc.property(containerWithSecret, ({ container, leak }) => {
      const raw = rawPod(container);
      const decoded = Pod.decode(raw);
      assert.doesNotMatch(JSON.stringify([decoded, Pod.save(raw, decoded)]), leak);
    });
    fc.assert(holds, { seed: SEED, numRuns: 5000 });
  });

  it("are read from malformed and very long values without failing", () => {
    const holds = fc.property(fc.jsonValue(), fc.array(fc.jsonValue()), (args, env) => void dialsOf({ args, env }));
    fc.assert(holds, { seed: SEED });
    for (const piece of ['"', "$(", "a-", "http://", "host=", "(", "\\", "a "]) {
      for (const long of [
        piece.repeat(1900 / piece.length),
        piece.repeat(9000 / piece.length),
        piece.repeat(200_000),
      ]) {
        const { env } = given({ A_URL: long, [long]: "a", DB_HOST: "db" });
        assert.deepEqual(dialsOf({ ...script(`${long} `), env }), ["db"]);
      }
    }
  });
});
