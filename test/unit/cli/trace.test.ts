import fc from "fast-check";
import yaml from "js-yaml";
import assert from "node:assert/strict";
import { questionOf } from "../../../src/cli/trace/operands.ts";
import { Problem } from "../../../src/util/problem.ts";
import { assertRefused, cli, cliOn, parseReport, useScratch } from "../../support/cli.ts";
import { list } from "../../support/objects.ts";
import { appPod, shop } from "../../support/shop-cluster.ts";

const run = (args, objects = shop(), options = {}) => cliOn(objects, ["trace", "--complete", ...args], options);

describe("the operands of trace", () => {
  const object = (kind, name, namespace) => ({ type: "object", kind, name, namespace });
  const address = (text, family) => ({ type: "address", ip: { text, family } });
  const plain = (value) => JSON.parse(JSON.stringify(value));

  for (const [to, target, port] of [
    ["web", { type: "host", host: "web" }, {}],
    ["Web.shop.:80", { type: "host", host: "Web.shop." }, { number: 80 }],
    ["dns:53/UDP", { type: "host", host: "dns" }, { number: 53, protocol: "UDP" }],
    ["10.0.0.1:http", address("10.0.0.1", "IPv4"), { name: "http" }],
    ["[FD00::0:5]:80", address("fd00::5", "IPv6"), { number: 80 }],
    ["fd00::5:80", address("fd00::5:80", "IPv6"), {}],
    ["https://[fd00::5]/x", address("fd00::5", "IPv6"), { number: 443, protocol: "TCP" }],
    ["jdbc:postgresql://db/orders", { type: "host", host: "db" }, { number: 5432, protocol: "TCP" }],
    ["svc/web:80", object("Service", "web"), { number: 80 }],
    ["shop/web:80", object("Service", "web", "shop"), { number: 80 }],
    ["service/web.shop.svc.cluster.local", object("Service", "web", "shop"), {}],
    ["deployment.apps/shop/web", object("Deployment", "web", "shop"), {}],
    ["pod/a.b:80/sctp", object("Pod", "a.b"), { number: 80, protocol: "SCTP" }],
    ["nodes/n1.example.com:22", object("Node", "n1.example.com"), { number: 22 }],
  ]) {
    it(`reads ${to}`, () => {
      const question = questionOf("outside", to);
      assert.deepEqual(plain([question.target, question.port]), plain([target, port]));
    });
  }

  for (const [args, pattern] of [
    [[], /needs a client and what it dials/],
    [["checkout", "web"], /cannot trace from "checkout"\n.*deploy\/NAME/],
    [["svc/web", "web"], /opens no connections/],
    [["outside", "web:0"], /"0" is no port/],
    [["outside", "web:65536"], /is no port/],
    [["outside", "web:"], /is no port/],
    [["outside", "web:80/icmp"], /no protocol/],
    [["outside", "10.0.0.256:80"], /cannot trace to/],
    [["outside", "fd00::5:http"], /in brackets/],
    [["outside", "node/a/b"], /cannot trace to/],
    [["outside", "http://"], /cannot read the URL/],
    [["pod/checkout-a", "svc/payments", "-n", "shop"], /not found in namespace "shop".* namespace "pay" has one/],
    [["deploy/checkout", "web", "-n", "pay"], /namespace "shop" has one\n.*deployment\/shop\/checkout/],
    [["deploy/absent", "web"], /no pod of Deployment "absent"/],
    [["node/n3", "web"], /node "n3" not found/],
    [["outside", "web", "--exec"], /needs a live cluster/],
    [["outside", "web", "--checks", "x"], /takes the place of FROM and TO/],
    [["--checks", "-"], /cannot both come from standard input/],
    [["--checks", "/nonexistent/checks"], /cannot read \/nonexistent\/checks: no such file/],
  ]) {
    it(`refuses ${args.join(" ") || "none"}`, async () => assertRefused(await run(args), pattern));
  }

  it("finds an object in any namespace, and asks if there are several", async () => {
    assert.equal((await run(["deploy/checkout", "svc/payments", "-A", "-n", "other"])).code, 0);
    const twice = shop({ more: [appPod("test/checkout-a", "10.244.1.77")] });
    assertRefused(await run(["deploy/checkout", "svc/payments"], twice), /in namespaces "shop" and "test"/);
  });

  it("never repeats the credentials of a URL or a connection string", async () => {
    const secret = "s3cr3t";
    for (const to of [
      `http://user:${secret}@payments.pay/${secret}?token=${secret}#${secret}`,
      `postgres://user:${secret}/x@db:5432/orders`,
      `postgres://${secret}:123/x@db:5432/orders`,
      `user:${secret}@tcp(db:3306)/orders`,
      `jdbc:sqlserver://db:1433;password=${secret}`,
      `db:5432?password=${secret}`,
    ]) {
      for (const format of ["table", "json", "markdown", "junit"]) {
        const { stdout, stderr } = await run(["pod/checkout-a", to, "-o", format]);
        assert.doesNotMatch(stdout + stderr, new RegExp(secret), to);
      }
    }
  });

  it("gives a question or a plain error for any text", () => {
    const piece = fc.constantFrom(
      "pod",
      "svc",
      "a",
      "80",
      "::",
      ":",
      "/",
      ".",
      "[",
      "]",
      "@",
      "http://",
      "1.2.3.4",
      "\n",
    );
    const word = fc.oneof(
      fc.string(),
      fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join("")),
    );
    const property = fc.property(fc.oneof(word, fc.constant("outside")), word, (from, to) => {
      try {
        const { port } = questionOf(from, to);
        return port.number === undefined || (port.number >= 1 && port.number <= 65535);
      } catch (error) {
        return error instanceof Problem;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

describe("the output of trace", () => {
  it("starts with the sentence, marks the broken hop, and fits 80 columns", async () => {
    const { stdout, code } = await run(["deploy/checkout", "payments.pay:8080"], shop(), { columns: 80 });
    assert.equal(code, 1);
    assert.match(stdout, /^blocked: Service pay\/payments has no port 8080/);
    assert.match(stdout, /^ok {6}Name {12}payments\.pay\.svc\.cluster\.local is 10\.96\.4\.7$/m);
    assert.match(stdout, /^BROKEN {2}Service .*\n {10}Fix: Dial port 80,/m);
    assert.ok(stdout.split("\n").every((line) => line.length <= 80));
  });

  it("writes Markdown", async () => {
    const { stdout } = await run(["deploy/checkout", "payments.pay:8080", "-o", "markdown"]);
    assert.match(stdout, /^\| State \| Hop \| Values \|$/m);
    assert.match(stdout, /^\| \*\*BROKEN\*\* \| Service \|/m);
  });

  it("turns unknown into 0 with --allow-partial", async () => {
    assert.equal((await run(["apiserver", "203.0.113.7:443"])).code, 3);
    assert.equal((await run(["apiserver", "203.0.113.7:443", "--allow-partial"])).code, 0);
  });
});

describe("trace --checks", () => {
  const write = useScratch();
  const checks = (text, ...flags) =>
    cli(["trace", "--checks", "-", "--complete", "-f", write("cluster.json", JSON.stringify(list(shop()))), ...flags], {
      stdin: text,
    });
  const GOOD =
    "# What the shop needs\n\ndeploy/checkout payments.pay:80\noutside svc/payments blocked # stays private\n";
  const BAD = `${GOOD}deploy/checkout payments.pay:81 reaches\n`;

  it("prints a line for each, and passes if all are as expected", async () => {
    const { stdout, code } = await checks(GOOD);
    assert.equal(code, 0);
    assert.match(
      stdout,
      /^ok {6}deploy\/checkout payments\.pay:80 reaches\nok {6}outside svc\/payments blocked\n\n2 checks/,
    );
  });

  it("prints every check of a long file in one document, in their order", async () => {
    const lines = Array.from({ length: 45 }, (_, index) => index + 1);
    const text = lines.map(() => "deploy/checkout payments.pay:80\n").join("");
    const [asJSON, asYAML] = await Promise.all(["json", "yaml"].map((format) => checks(text, "-o", format)));
    const document = JSON.parse(asJSON.stdout);
    assert.deepEqual(
      document.traces.map(({ line }) => line),
      lines,
    );
    assert.deepEqual(yaml.load(asYAML.stdout), document);
  });

  it("fails on one that is not, and says why", async () => {
    const { stdout, code } = await checks(BAD);
    assert.equal(code, 1);
    assert.match(stdout, /^FAILED {2}deploy\/checkout payments\.pay:81 reaches\n {8}blocked: .*no port 81/m);
    assert.match((await checks(BAD, "-o", "wide")).stdout, /^ {8}BROKEN {2}Service/m);
    assert.equal((await checks("deploy/checkout payments.pay:80 blocked")).code, 1);
  });

  it("takes an unknown for neither outcome", async () => {
    assert.equal((await checks("apiserver 203.0.113.7:443 blocked")).code, 3);
    assert.match(
      (await checks("apiserver 203.0.113.7:443", "-o", "junit")).stdout,
      /tests="1" failures="0" errors="1"/,
    );
  });

  it("keeps the file's order in JSON, JUnit and Markdown", async () => {
    const { kind, traces } = parseReport(await checks(BAD, "-o", "json"));
    assert.equal(kind, "TraceList");
    assert.deepEqual(
      traces.map(({ line, expected, state }) => `${line} ${expected} ${state}`),
      ["3 reaches reaches", "4 blocked blocked", "5 reaches blocked"],
    );
    assert.match((await checks(BAD, "-o", "junit")).stdout, /tests="3" failures="1" errors="0"/);
    assert.match((await checks(BAD, "-o", "markdown")).stdout, /\| ok \|.*\n\| ok \|.*\n\| FAILED \|/);
  });

  it("gives the same answers for many lines as for few", async () => {
    const few = parseReport(await checks(BAD, "-o", "json")).traces;
    const many = parseReport(await checks(BAD.repeat(5), "-o", "json")).traces;
    assert.deepEqual(many.slice(0, 3), few);
  });

  it("reads a file as editors save it", async () => {
    const clean = (await checks(BAD)).stdout;
    const variants = [
      BAD.replaceAll("\n", "\r\n"),
      `\ufeff${BAD}`,
      BAD.replaceAll(" ", "\t "),
      BAD.replaceAll(" ", "\u00a0"),
      BAD.trimEnd(),
      Buffer.from(`\ufeff${BAD}`, "utf16le"),
    ];
    for (const variant of variants) assert.equal((await checks(variant)).stdout, clean);
  });

  for (const [text, pattern] of [
    ["# nothing\n", /holds no check/],
    ["outside\n", /line 1: it has only one word/],
    ["\noutside web allowed\n", /line 2: its third word is no outcome/],
    ["outside web blocked today\n", /more than three words/],
    ["outside web:99999\n", /line 1: "99999" is no port/],
    ["outside web\npod/absent web blocked\n", /line 2: pod "absent" not found/],
    ["outside web\n".repeat(50_001), /more than 50,000 checks/],
  ]) {
    it(`refuses a file where ${pattern.source}`, async () => assertRefused(await checks(text), pattern));
  }
});
