import assert from "node:assert/strict";
import fc from "fast-check";
import { safePattern } from "../../../src/replay/dns/rewrite.ts";
import { candidateNames } from "../../../src/replay/dns/search.ts";
import { ConfigMap } from "../../../src/resources/core/config-map.ts";
import { resolverOf } from "../../../src/sources/live/exec/resolver.ts";
import { corefile, KUBERNETES, server } from "../../support/dns.ts";

const saved = (raw) => ConfigMap.save(raw, ConfigMap.decode(raw));
const check = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

describe("a Corefile in a snapshot", () => {
  it("is read back as it was read", () => {
    const word = fc.constantFrom(
      ...["kubernetes", "forward", "hosts", "rewrite", "name", "template", "match", "import", "fallthrough", "pods"],
      ...[".", "a.b:53", "(x)", "10.0.0.1", "{1}", '"a b"', "{$X}", "#", "a,"],
    );
    const line = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(" "));
    const block = (inner) =>
      fc.tuple(line, fc.array(inner, { maxLength: 3 })).map(([head, body]) => `${head} {\n${body.join("\n")}\n}`);
    const text = fc.array(fc.oneof(line, block(fc.oneof(line, block(line)))), { maxLength: 3 });
    check(
      fc.property(text, (lines) => {
        const raw = corefile(lines.join("\n"));
        assert.deepEqual(ConfigMap.decode(saved(raw)).corefiles, ConfigMap.decode(raw).corefiles);
      }),
    );
  });

  it("keeps no credential", () => {
    const text = server(
      "route53 example.com.:SECRET {\naws_access_key SECRET SECRET\n}",
      "etcd example.org {\ncredentials root SECRET\n}",
      "rewrite edns0 local set 0xffee SECRET",
      'template IN TXT example.net {\nanswer "{{ .Name }} 60 IN TXT SECRET"\n}',
      "forward . https://dns.example/SECRET {\ntls_servername SECRET\n} # SECRET",
      "tsig {\nsecret key. SECRET\n}",
      KUBERNETES,
    );
    for (const each of [text, `${text}}`]) {
      assert.doesNotMatch(JSON.stringify(saved(corefile(each, { "db.key": "SECRET" }))), /SECRET/i);
    }
  });

  it("runs no pattern that could take long", () => {
    assert.ok(safePattern("^(.*)\\.example\\.$"));
    for (const source of ["(a+)+$", "(a|a)*b", ".*.*.*.*.*x", "("]) assert.equal(safePattern(source), undefined);
  });
});

describe("a resolver", () => {
  it("tries the name as written once, and first only if it has enough dots", () => {
    const name = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 6 }).map((labels) => labels.join("."));
    check(
      fc.property(name, fc.uniqueArray(name, { minLength: 1, maxLength: 4 }), fc.nat(6), (host, searches, ndots) => {
        const conf = { servers: [], searches, ndots };
        const names = candidateNames(host, conf, "glibc");
        const hasEnough = host.split(".").length > ndots;
        assert.equal(names.length, searches.length + 1);
        assert.equal(names.indexOf(host), hasEnough ? 0 : searches.length);
        assert.deepEqual(candidateNames(host, conf, "musl"), hasEnough ? [host] : names);
        assert.deepEqual(candidateNames(`${host}.`, conf, "Go"), [host]);
      }),
    );
  });

  it("is read with cat where the image has no shell", async () => {
    const files = {
      "/etc/resolv.conf": "search a\nsearch B. c\nnameserver fd00::a\noptions ndots:99",
      "/etc/hosts": "::1 x",
    };
    const { conf, hosts, libc } = await resolverOf([{}], async (_, program, path) =>
      program === "cat" ? files[path] : undefined,
    );
    assert.deepEqual(
      [conf.servers[0].text, conf.searches, conf.ndots, hosts[0].names, libc],
      ["fd00::a", ["b", "c"], 15, ["x"], undefined],
    );
  });
});
