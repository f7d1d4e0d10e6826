import assert from "node:assert/strict";
import fc from "fast-check";
import { addressesIn } from "../../../src/address/in-text.ts";
import { fromNumber, parseIP } from "../../../src/address/ip.ts";
import { holds } from "../../support/arbitraries.ts";

const spelled = ({ ip, port, network }) => (network ?? ip).text + (port ? `#${port}` : "");
const found = (text) => [...addressesIn(text)].map(spelled).join(" ");

describe("finding addresses in text", () => {
  const TEXTS = {
    "dial tcp 10.244.1.2:8080: i/o timeout": "10.244.1.2#8080",
    "dial tcp [fd00::1]:80: connect: refused": "fd00::1#80",
    "ping fd00::1: no route, nor to 10.0.0.1.": "fd00::1 10.0.0.1",
    'Get "https://10.96.0.1:443/api?timeout=32s"': "10.96.0.1#443",
    "http://user:pw@[FD00:0::0001]:8080/a and http://10.0.0.0/8": "fd00::1#8080 10.0.0.0",
    "IN=eth0 MAC=02:42:ac:11:00:02:02:42:ac:11:00:03:08:00 SRC=10.0.0.1 DST=10.0.0.2 LEN=60 PROTO=TCP SPT=40000 DPT=80":
      "10.0.0.1#40000 10.0.0.2#80",
    "SRC=fd00:0000:0000:0000:0000:0000:0000:0001 DST=fd00:0000:0000:0000:0000:0000:0000:0002 SPT=1 DPT=2":
      "fd00::1#1 fd00::2#2",
    "SRC=10.0.0.1 DST=10.0.0.2 PROTO=ICMP\nSPT=1 DPT=2": "10.0.0.1 10.0.0.2",
    "SRC=10.0.0.1 DST=10.0.0.2 PROTO=ICMP TYPE=3 [SRC=10.0.0.2 DST=10.0.0.3 PROTO=UDP SPT=1 DPT=2 ]":
      "10.0.0.1 10.0.0.2 10.0.0.2#1 10.0.0.3#2",
    "src=10.0.0.1 dst=10.96.0.5 sport=1 dport=80 src=10.0.0.9 dst=10.0.0.1 sport=8080 dport=1":
      "10.0.0.1#1 10.96.0.5#80 10.0.0.9#8080 10.0.0.1#1",
    "12:00:01.5 IP 10.0.0.1.40000 > 10.0.0.2.53: 7+ A?": "10.0.0.1#40000 10.0.0.2#53",
    "IP6 fd00::1.40000 > fd00::2.53: UDP": "fd00::1#40000 fd00::2#53",
    "read tcp 10.0.0.1:1234-\\u003e10.0.0.2:443\\n10.0.0.3": "10.0.0.1#1234 10.0.0.2#443 10.0.0.3",
    "\u001b[32m10.0.0.1\u001b[0m": "10.0.0.1",
    "Failed password from 203.0.113.7 port 22, client 10.0.0.1#53": "203.0.113.7#22 10.0.0.1#53",
    "kafka-0/10.244.1.2:9092, /fd00:0:0:0:0:0:0:1:9092, pod/10.244.1.3": "10.244.1.2#9092 fd00::1#9092 10.244.1.3",
    "inet addr:10.0.0.5/24 addr:fd00::5/64 client:8.8.8.8": "10.0.0.5 fd00::5 8.8.8.8",
    "10.244.1.0/24 via 10.0.0.1, fd00::/64 and 10.0.0.7/32": "10.244.1.0/24 10.0.0.1 fd00::/64 10.0.0.7",
    "fe80::1%eth0 [fe80::2%eth0]:22 ::ffff:10.0.0.1:80 ::1": "fe80::1 fe80::2#22 10.0.0.1#80 ::1",
    "10.0.0.1,10.0.0.2;10.0.0.3-10.0.0.4|8.8.8.8->9.9.9.9": "10.0.0.1 10.0.0.2 10.0.0.3 10.0.0.4 8.8.8.8 9.9.9.9",
    "10.0.0.1:70000 fd00::1:8080 fd00::1:54321": "10.0.0.1 fd00::1:8080 fd00::1#54321",
    "IP 10.0.0.1 > 10.0.0.2: ICMP echo request": "10.0.0.1 10.0.0.2",
    "IP 10.0.0.1.40000 > 10.0.0.2.domain: 7+\nIP6 fd00::1.ssh > web.default.svc.80: Flags":
      "10.0.0.1#40000 10.0.0.2 fd00::1",
    "tcp4 0 0 10.0.0.1.8080 10.0.0.2.40000 ESTABLISHED": "10.0.0.1#8080 10.0.0.2#40000",
    "outside:8.8.8.8/30080 to 10.0.0.1/51234->10.0.0.2/443": "8.8.8.8#30080 10.0.0.1#51234 10.0.0.2#443",
    "srcip=10.0.0.1 srcport=1 dstip=10.0.0.2 dstport=2": "10.0.0.1#1 10.0.0.2#2",
    "url=http%3A%2F%2F10.0.0.1%3A8080%2F 100%": "10.0.0.1#8080",
    "root@8.8.8.8 node/8.8.4.4 lb-9.9.9.9 Chrome/127.0.0.0": "8.8.8.8 8.8.4.4 9.9.9.9",
    "dead::beef": "dead::beef",
    "Failed to release 10.244.1.2, release 8.8.8.8, release=10.244.1.3": "10.244.1.2 8.8.8.8 10.244.1.3",
    "cannot build 10.244.1.2 after conversion 10.244.1.3": "10.244.1.2 10.244.1.3",
    'release=1.2.3.4 "build": "2.1.0.7"': "",
    "2026-12-29T10:15:30.123Z Dec 29 10:15:30 [29/Dec/2026:10:15:30 +0000] I1229 10:15:30.123456": "",
    "aa:bb:cc:dd:ee:ff 00:11:22:33:44:55 0011.2233.4455 20:00:00:25:b5:00:00:0f": "",
    "v1.34.3 1.34.3 v1.2.3.4 1.2.3.4.5 5.15.0.105-generic 4.18.0.55.el8 libc.so.1.2.3.4": "",
    'Chrome/120.0.0.0 openresty/1.21.4.1 app-1.2.3.4 version 10.2.0.4 "appVersion":"1.2.3.4"': "",
    "image: app:1.2.3.4 pulled library/app:1.2.3.4": "",
    "std::bad_alloc Feed::add a :: b abc::def() 1.3.6.1.4.1 5.1.244.10.in-addr.arpa 10.0.0.256 1000.0.0.1": "",
  };
  for (const [text, expected] of Object.entries(TEXTS))
    it(`reads ${JSON.stringify(text)}`, () => assert.equal(found(text), expected));

  const ipv4 = fc.bigInt(0n, 2n ** 32n - 1n).map((value) => fromNumber("IPv4", value));
  const ipv6 = fc
    .array(fc.oneof(fc.constant(0), fc.nat(0xffff)), { minLength: 7, maxLength: 7 })
    .map((groups) => parseIP(`fd00:${groups.map((group) => group.toString(16)).join(":")}`));
  const hostOf = ({ family, text }) => (family === "IPv6" ? `[${text}]` : text);
  const FORMS = [
    (ip) => [ip.text, ip.text],
    (ip) => [`(${ip.text.toUpperCase()}).`, ip.text],
    (ip) => [`root@${ip.text}`, ip.text],
    (ip) => [`node/${ip.text}`, ip.text],
    (ip) => [`"peer":"${ip.text}"`, ip.text],
    (ip) => [`http://${hostOf(ip)}/healthz`, ip.text],
    (ip, port) => [`${hostOf(ip)}:${port}:`, `${ip.text}#${port}`],
    (ip, port) => [`https://${hostOf(ip)}:${port}/a?b=c`, `${ip.text}#${port}`],
    (ip, port) => [`SRC=${ip.text} LEN=60 SPT=${port}`, `${ip.text}#${port}`],
  ];
  const address = fc
    .tuple(fc.constantFrom(...FORMS), fc.oneof(ipv4, ipv6), fc.integer({ min: 1, max: 65_535 }))
    .map(([form, ip, port]) => form(ip, port));

  const pairs = (count) =>
    fc
      .array(fc.nat(255), { minLength: count, maxLength: count })
      .map((bytes) => bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(":"));
  const numbers = (count) => fc.array(fc.nat(255), { minLength: count, maxLength: count }).map((all) => all.join("."));
  const time = fc.date({ min: new Date(0), max: new Date("2100-01-01"), noInvalidDate: true });
  const lookAlike = fc
    .oneof(
      time.map((date) => date.toISOString()),
      time.map((date) => date.toUTCString()),
      ...[6, 8, 14].map(pairs),
      ...[2, 3, 5].map(numbers),
      numbers(4).chain((version) => fc.constantFrom(`v${version}`, `version=${version}`)),
    )
    .map((text) => [text, []]);

  it("finds exactly the addresses that were written among times, MAC addresses and versions", () => {
    holds(
      fc.array(fc.oneof(address, lookAlike)),
      fc.constantFrom(" ", "\t", ", ", "\n", "\r\n"),
      (pieces, separator) => {
        const text = pieces.map(([written]) => written).join(separator);
        assert.equal(found(text), pieces.flatMap(([, meant]) => meant).join(" "));
      },
    );
  });

  it("reads each side of a line of tcpdump, with or without a port", () => {
    const side = fc.tuple(fc.oneof(ipv4, ipv6), fc.option(fc.integer({ min: 1, max: 65_535 })));
    holds(side, side, (...sides) => {
      const [from, to] = sides.map(([ip, port]) => ip.text + (port ? `.${port}` : ""));
      assert.equal(
        found(`10:15:30.5 IP ${from} > ${to}: length 0`),
        sides.map(([ip, port]) => spelled({ ip, port })).join(" "),
      );
    });
  });

  it("gives only canonical addresses and valid ports, whatever the text", () => {
    const piece = fc.constantFrom(..."0129af:::...[]/% x", "10.0.0.1", "fd00::", "65536", "SRC=", "SPT=");
    holds(fc.string({ unit: piece, maxLength: 30, size: "max" }), (text) => {
      for (const { ip, port = 1 } of addressesIn(text)) {
        assert.deepEqual(parseIP(ip.text), ip);
        assert.ok(port >= 1 && port <= 65_535);
      }
    });
  });
});
