import assert from "node:assert/strict";
import fc from "fast-check";
import { split } from "shlex";
import { podInDNS, serviceInDNS } from "../../../src/cli/names.ts";
import { notFoundAnywhere } from "../../../src/inspect/not-found.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { decode } from "../../../src/resources/decoder.ts";
import { openFiles } from "../../../src/sources/files/index.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cli, parseReport, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { list, node, pod, service, serviceCIDR, slice } from "../../support/objects.ts";

const backed = (id, clusterIP, podIP) => {
  const labels = { app: id.split("/")[1] };
  return [service(id, [clusterIP], { selector: labels }), pod(`${id}-0`, [podIP], { labels }), slice(id, [podIP])];
};

const OBJECTS = [
  node("n1"),
  node("n2.example.com", ["192.0.2.2"]),
  serviceCIDR(["10.96.0.0/16"]),
  ...backed("pay/payments", "10.96.0.2", "10.244.0.2"),
  ...backed("shop/web", "10.96.0.3", "10.244.0.3"),
  ...backed("blog/web", "10.96.0.4", "10.244.0.4"),
  ...backed("svc/odd", "10.96.0.5", "10.244.0.5"),
  pod("shop/db-0", ["10.244.0.6"], { spec: { hostname: "db-0", subdomain: "db" } }),
  pod("shop/payments-0.pay", ["10.244.0.7"]),
  pod("shop/etcd-n2.example.com", ["10.244.0.8"]),
  pod("svc/odd", ["10.244.0.9"]),
];

/** What a report is about: its namespace, its names, and how many objects it inspected. */
function subjectsOf(result) {
  const { scope, inspected } = parseReport(result);
  assert.equal(scope.allNamespaces, scope.namespace === undefined);
  return `${scope.namespace ?? "*"}: ${scope.names.join(" ")} (${Object.values(inspected).join()})`;
}

const REPORTS = {
  "services pay/payments": "pay: payments (1)",
  "services pay/payments -n pay": "pay: payments (1)",
  "services Service/pay/payments": "pay: payments (1)",
  "services svc/payments.pay": "pay: payments (1)",
  "services payments.pay.svc": "pay: payments (1)",
  "services Payments.PAY.svc.corp.example.": "pay: payments (1)",
  "services payments-0.payments.pay.svc.cluster.local": "pay: payments (1)",
  "services payments.pay pay/payments payments -n pay": "pay: payments (1)",
  "services pay/payments -n shop -A": "pay: payments (1)",
  "services payments.pay web.shop": "*: pay/payments shop/web (2)",
  "services web -A": "*: web (2)",
  "services web payments.pay -A": "*: web pay/payments (3)",
  "services svc/web -n shop": "shop: web (1)",
  "services svc/svc/odd": "svc: odd (1)",
  "services odd.svc": "svc: odd (1)",
  "pods svc/odd": "svc: odd (1)",
  "pods web-0.shop": "shop: web-0 (1)",
  "pods web-0 -A": "*: web-0 (2)",
  "pods shop/web-0 pay/payments-0": "*: shop/web-0 pay/payments-0 (2)",
  "pods payments-0.pay -n shop": "shop: payments-0.pay (1)",
  "pods payments-0.pay -n pay": "pay: payments-0 (1)",
  "pods payments-0.pay -A": "*: payments-0.pay (1)",
  "pods shop/etcd-n2.example.com": "shop: etcd-n2.example.com (1)",
  "pods db-0.db.shop": "shop: db-0 (1)",
  "pods db-0.db.shop.svc.cluster.local.": "shop: db-0 (1)",
  "nodes n2.example.com -A": "*: n2.example.com (1)",
};

const EXPLAINED = {
  "service/pay/payments": "Service pay/payments",
  "svc pay/payments": "Service pay/payments",
  "service/payments.pay": "Service pay/payments",
  "service/payments -A": "Service pay/payments",
  "pod/payments-0 -A": "Pod pay/payments-0",
  "pod/web-0.blog": "Pod blog/web-0",
  "pay/payments": "Service pay/payments",
  "payments.pay": "Service pay/payments",
  "payments.pay.svc": "Service pay/payments",
  "blog/web-0": "Pod blog/web-0",
  "web-0.blog": "Pod blog/web-0",
  "db-0.db.shop.svc.cluster.local": "Pod shop/db-0",
};

const REFUSED = {
  "services payments.pay -n shop": /"payments.pay" names the namespace "pay", but -n names "shop"/,
  "pods web-0.blog -n shop": /"web-0.blog" names the namespace "blog", but -n names "shop"/,
  "explain pay/payments -n shop": /names the namespace "pay", but -n names "shop"/,
  "pods db-0.other.shop.svc -n shop": /pod "db-0.other.shop.svc" not found in namespace "shop"/,
  "pods absent.shop": /pod "absent" not found in namespace "shop" of [^,]*\nCheck the name and the namespace/,
  "pods absent.example -n shop": /pod "absent.example" not found in namespace "shop"/,
  "pods absent -A": /pod "absent" not found in (the input|context "fake")\nCheck the name\./,
  "services shop/payments pay/absent": /"shop\/payments" and "pay\/absent" .*, but there is "pay\/payments"\nCheck/,
  "services Pay/payments": /is not a name/,
  "services pay/..": /is not a name/,
  "nodes shop/n1": /is not a name/,
  "explain odd.svc": /could be a Service or a pod\nName it as service\/odd.svc or pod\/odd.svc/,
  "explain deployment/web": /cannot explain "deployment\/web"/,
  "explain web-9.web.shop.svc": /pod "web-9" not found in namespace "shop"/,
};

/** Each has the error's ending, and the command that it offers. */
const OFFERS = {
  "services payments -n shop": [/in namespace "shop" .*, but namespace "pay" has one$/, "services payments -n pay"],
  "services payments -n default": [/but namespace "pay" has one$/, "services payments -n pay"],
  "services payments.shpo": [/but namespace "pay" has one$/, "services payments -n pay"],
  "services pay/web": [/but namespaces "blog" and "shop" have one$/, "services web -n blog"],
  "services web payments -n shop": [/but namespace "pay" has one$/, "services shop/web pay/payments"],
  "services web odd -n shop": [/but namespace "svc" has one$/, "services shop/web services/svc/odd"],
  "services pay/paymnets": [/but there is "pay\/payments"$/, "services payments -n pay"],
  "pods etcd-n2.example.com -n pay": [/but namespace "shop" has one$/, "pods etcd-n2.example.com -n shop"],
  "pods db-0.pay": [/pod "db-0" not found in namespace "pay" .* "shop" has one$/, "pods db-0 -n shop"],
  "nodes n2": [/but there is "n2.example.com"$/, "nodes n2.example.com"],
  "explain shop/payments": [/but namespace "pay" has one$/, "explain service/payments -n pay"],
  "explain pod/web-0 -A": [/a pod "web-0" in namespaces "blog" and "shop"$/, "explain pod/web-0 -n blog"],
  "explain svc/web -A": [/a Service "web" in namespaces "blog" and "shop"$/, "explain service/web -n blog"],
};

describe("names as people write them", () => {
  const scratch = useScratch();
  const serve = useFakeServer();
  const file = (objects = OBJECTS) => scratch("my cluster.json", list(objects));
  const fromFiles = (line, options) => cli([...line.split(" "), "-f", file()], options);
  const live = (line, routes = {}) => serve({ ...servedCluster(OBJECTS), ...routes }, line.split(" "));
  const refusing = (status) => (_, response) => response.writeHead(status).end();

  for (const [where, run] of Object.entries({ "in files": fromFiles, "on a cluster": live })) {
    describe(where, () => {
      for (const [line, expected] of Object.entries(REPORTS)) {
        it(`takes ${line}`, async () => assert.equal(subjectsOf(await run(`${line} -ojson`)), expected));
      }
      for (const [line, expected] of Object.entries(EXPLAINED)) {
        it(`explains ${line}`, async () => {
          const { kind, namespace, name } = parseReport(await run(`explain ${line} -ojson`)).object;
          assert.equal(`${kind} ${namespace}/${name}`, expected);
        });
      }
      for (const [line, message] of Object.entries(REFUSED)) {
        it(`refuses ${line}`, async () => assertRefused(await run(line), message));
      }
      for (const [line, [ending, command]] of Object.entries(OFFERS)) {
        it(`offers a command for ${line}`, async () => {
          const result = await run(line);
          assertRefused(result, /not found|there is a/);
          const [error, nextStep] = result.stderr.split("\n");
          assert.match(error, ending);
          const [, offered] = /: kubectl network-inspect (.*) (-f |--kubeconfig=)/.exec(nextStep);
          assert.equal(offered, command);
          assert.notEqual((await run(offered)).code, 2);
        });
      }
      it("points to an explain that finds the same Service", async () => {
        for (const line of ["services payments -A", "services payments.pay web.shop"]) {
          assert.match((await run(line)).stdout, /explain service\/payments -n pay\n/);
        }
      });
    });
  }

  it("offers a command that can be pasted, even on a narrow terminal", async () => {
    const { stderr } = await fromFiles("services shop/payments", { columns: 40 });
    const words = split(/^Run: kubectl network-inspect (.*)$/m.exec(stderr)[1]);
    assert.equal(subjectsOf(await cli([...words, "-ojson"])), "pay: payments (1)");
  });

  it("does not blame -n for a namespace that the name gives", async () => {
    assertRefused(await fromFiles("pods nowhere/absent"), /no pods in namespace "nowhere"\nCheck the namespace\.\n/);
  });

  it("prefers a Service in a file that has a dot in its name", async () => {
    const path = file([...OBJECTS, service("shop/payments.pay", ["10.96.0.9"])]);
    assert.equal(subjectsOf(await cli(["services", "payments.pay", "-f", path, "-ojson"])), "*: payments.pay (1)");
  });

  it("takes a pool's CIDR for its name", async () => {
    const argv = ["pools", "10.244.0.0/16", "-f", "examples/timeouts.json", "-ojson"];
    assert.equal(subjectsOf(await cli(argv)), "*: 10.244.0.0/16 (1)");
  });

  it("looks in other namespaces only after a miss", async () => {
    const searches = async (line) =>
      (await live(line)).requests.filter(
        ({ url }) => url.pathname === "/api/v1/pods" && url.search.includes("metadata.name"),
      );
    assert.equal((await searches("pods shop/web-0")).length, 0);
    assert.equal((await searches("pods shop/payments-0")).length, 1);
  });

  for (const status of [403, 500]) {
    it(`keeps the plain message if that search gets a ${status}`, async () => {
      const result = await live("pods shop/payments-1", { "/api/v1/pods": refusing(status) });
      assertRefused(result, /pod "payments-1" not found in namespace "shop" of context "fake"\nCheck the name/);
    });

    it(`does not say "not found" of a place that gave a ${status}`, async () => {
      const paths = ["/api/v1/pods", "/api/v1/namespaces/pay/pods", "/api/v1/namespaces/pay/pods/payments-0"];
      const routes = Object.fromEntries(paths.map((path) => [path, refusing(status)]));
      assertRefused(await live("pods web-0 -A", routes), /(may|could) not list pods in all namespaces/);
      assertRefused(
        await live("pods shop/web-0 pay/payments-0", routes),
        /(may|could) not list pods in namespace "pay"/,
      );
    });
  }

  it("takes no other pod if it could not find out whether one has the literal name", async () => {
    const result = await live("pods web-0.shop", { "/api/v1/namespaces/default/pods": refusing(500) });
    assertRefused(result, /could not list pods in namespace "default"/);
  });

  it("judges a name that many namespaces have as it does in files", async () => {
    const many = Array.from({ length: 12 }, (_, n) => backed(`team-${n}/web`, `10.96.1.${n + 1}`, `10.244.1.${n + 1}`));
    const objects = [node("n1"), ...many.flat()];
    const argv = ["services", "web", "-A", "-ojson"];
    const states = (result) => parseReport(result).verdicts.map(({ state }) => state);
    const saved = states(await cli([...argv, "--complete", "-f", file(objects)]));
    assert.equal(saved.length, 12);
    assert.deepEqual(states(await serve(servedCluster(objects), argv)), saved);
  });

  it("words the error for an operand that is written TYPE/NAMESPACE/NAME", async () => {
    const source = await openFiles([file()], undefined, decode);
    const problem = await notFoundAnywhere(Service, { namespace: "shop", name: "payments" }, source);
    assert.match(problem.message, /not found in namespace "shop" of the input, but namespace "pay" has one$/);
    assert.equal(problem.nextStep, "Did you mean service/pay/payments?");
    const plain = await notFoundAnywhere(Node, { namespace: "shop", name: "absent" }, source);
    assert.deepEqual([plain.message, plain.nextStep], ['node "absent" not found in the input', "Check the name."]);
  });

  it("reads a DNS name with any cluster domain, in any case", () => {
    const label = fc.stringMatching(/^[a-z]([-a-z0-9]{0,8}[a-z0-9])?$/).filter((text) => text !== "svc");
    holds(
      label,
      label,
      label,
      fc.array(label, { maxLength: 3 }),
      fc.boolean(),
      (host, name, namespace, domain, isOdd) => {
        const text = [name, namespace, "svc", ...domain].join(".");
        const written = isOdd ? `${text.toUpperCase()}.` : text;
        assert.deepEqual([serviceInDNS(written), podInDNS(written)], [{ namespace, name }, undefined]);
        assert.deepEqual(podInDNS(`${host}.${written}`), { namespace, name: host, subdomain: name });
      },
    );
  });
});
