// The command with which each tool sends a probe. The scripts are fixed, and get all else as arguments.
import { type IP, socketText } from "../../../address/ip.ts";
import { type Handshake, type HeadRequest, type Lookup, type Ping } from "../../../model/probe.ts";
import {
  byExitCode,
  type Ended,
  ofAddressLines,
  ofCurlHandshake,
  ofCurlLookup,
  ofCurlRequest,
  ofNslookup,
  ofPing,
  ofWget,
  type Reading,
} from "./outcomes.ts";

/** Time for a lost SYN to be sent again. */
const CONNECT_SECONDS = "3";
/** A resolver asks again, or asks its next server, after 5 s. */
const LOOKUP_SECONDS = "6";
const PING_SECONDS = "1";

/** What a container offers. */
export interface Image {
  /** The words that start a program, which may be an applet of busybox. Undefined if it is not there. */
  readonly find: (program: string) => readonly string[] | undefined;
  readonly mtu: number;
}

export interface Recipe {
  readonly tool: string;
  /** The next is run only if the last has found no address. */
  readonly commands: readonly (readonly string[])[];
  readonly read: (ended: Ended) => Reading;
  readonly bytes?: number;
}

/** A part is undefined where the image lacks a program. */
type Part = string | readonly string[] | undefined;

function recipe(tool: string, read: Recipe["read"], ...commands: (readonly Part[])[]): Recipe[] {
  if (commands.length === 0 || commands.some((parts) => parts.includes(undefined))) return [];
  return [{ tool, read, commands: commands.map((parts) => parts.flatMap((part) => part ?? [])) }];
}

/** `-q` has to come first, and keeps curl from reading a .curlrc. */
const CURL = ["-q", "--silent", "--globoff", "--noproxy", "*", "--max-time"];
/** curl sends nothing by telnet, and ends at this option, which does not exist, as soon as it has connected. */
const CURL_TELNET = ["--verbose", "--telnet-option", "END=1"];

/** Each takes the seconds, an IP, a port, and what to send. It waits for a reaction only if it has sent something. */
const CONNECT_SCRIPTS = {
  python: `import signal, socket, sys
signal.alarm(int(sys.argv[1]))
try: s = socket.create_connection((sys.argv[2], int(sys.argv[3])))
except OSError as e: sys.exit("connect: %s" % e.strerror)
try:
  if sys.argv[4:]: s.sendall(sys.argv[4].encode()); s.recv(1)
except OSError: pass`,
  perl: `use Socket qw(:addrinfo SOCK_STREAM);
my ($seconds, $ip, $port, $text) = @ARGV; alarm $seconds;
my (undef, $to) = getaddrinfo($ip, $port, {flags => AI_NUMERICHOST, socktype => SOCK_STREAM});
socket(S, $to->{family}, SOCK_STREAM, 0) or die "socket: $!";
connect(S, $to->{addr}) or die "connect: $!";
if ($text) { syswrite S, $text; sysread S, my $byte, 1 }`,
  node: `const [seconds, ip, port, text] = process.argv.slice(1);
setTimeout(() => process.exit(124), seconds * 1000);
const end = () => process.exit(0);
const fail = (error) => { console.error("connect: " + error.code); process.exit(1); };
const socket = require("net").connect(port, ip).on("error", fail).on("connect", () => {
  if (!text) end();
  socket.off("error", fail).on("error", end).on("data", end).on("end", end).write(text);
});`,
  // bash has no deadline for connecting, so it runs under timeout. Its printf would send each line by itself.
  bash: 'exec 3<>"/dev/tcp/$1/$2"',
  bashRequest: 'exec 3<>"/dev/tcp/$1/$2" || exit; cat <<<"$3" >&3 || exit; read -r -n 1 _ <&3; exit 0',
  // nc itself would send in pieces too small for a full packet, so it hands the connection to this.
  connected: 'printf %s "$1"; read -r _; exit 0',
};

/** Each takes the seconds and a name, and answers as getent does. */
const LOOKUP_SCRIPTS = {
  python: `import signal, socket, sys
signal.alarm(int(sys.argv[1]))
try: print("\\n".join(each[4][0] for each in socket.getaddrinfo(sys.argv[2], None)))
except socket.gaierror: sys.exit(2)`,
  perl: `use Socket qw(:addrinfo SOCK_STREAM);
alarm $ARGV[0];
my ($error, @all) = getaddrinfo($ARGV[1], "", {socktype => SOCK_STREAM});
exit 2 if $error;
print((getnameinfo($_->{addr}, NI_NUMERICHOST))[1], "\\n") for @all`,
  // Node.js would not exit while the lookup is under way.
  node: `const [seconds, name] = process.argv.slice(1);
setTimeout(() => process.kill(process.pid, "SIGTERM"), seconds * 1000).unref();
require("dns").lookup(name, { all: true }, (error, all) =>
  error ? process.exit(2) : console.log(all.map((each) => each.address).join("\\n")));`,
};

/** Node.js comes last of all tools, as it takes the most memory. */
function interpreted(
  scripts: typeof LOOKUP_SCRIPTS,
  words: readonly string[],
  read: Recipe["read"],
  { find }: Image,
): Recipe[] {
  return [
    ...recipe("perl", read, [find("perl"), "-e", scripts.perl, "--", words]),
    ...["python3", "python"].flatMap((name) =>
      recipe(name, read, [find(name), "-I", "-S", "-c", scripts.python, words]),
    ),
    ...recipe("node", read, [find("node"), "-e", scripts.node, "--", words]),
  ];
}

/** Such a name cannot pass for an option. */
const PLAIN_NAME = /^\w[\w.-]*$/;

function forLookup({ name, fullNames }: Lookup, image: Image): Recipe[] {
  if (![name, ...fullNames].every((each) => PLAIN_NAME.test(each))) return [];
  const { find } = image;
  const limited = [find("timeout"), LOOKUP_SECONDS];
  // curl names each address that it would try, and cannot connect from an interface that does not exist.
  const curl = [...CURL_TELNET, "--interface", "if!no-interface", `telnet://${name}`];
  return [
    ...recipe("getent", ofAddressLines, [...limited, find("getent"), "ahosts", name]),
    ...recipe("curl", ofCurlLookup, [find("curl"), CURL, LOOKUP_SECONDS, curl]),
    ...interpreted(LOOKUP_SCRIPTS, [LOOKUP_SECONDS, name], ofAddressLines, image),
    ...recipe("nslookup", ofNslookup, ...fullNames.map((full) => [...limited, find("nslookup"), full])),
  ];
}

function forHandshake({ ip, port, speaksHTTP }: Handshake, image: Image): Recipe[] {
  const { find } = image;
  const to = [ip.text, String(port)];
  const telnet = [...CURL_TELNET, `telnet://${socketText(ip, port)}`];
  const wget = ["--no-config", "--no-proxy", "--no-netrc", "--max-redirect=0", "--tries=1", "--spider"];
  const url = `http://${socketText(ip, port)}/`;
  const limited = [find("timeout"), CONNECT_SECONDS];
  return [
    ...recipe("curl", ofCurlHandshake, [find("curl"), CURL, CONNECT_SECONDS, telnet]),
    ...recipe("nc", byExitCode, [find("nc"), "-vv", "-n", "-z", "-w", CONNECT_SECONDS, to]),
    // The smaller nc of busybox has no -z. It can hand the connection to a program that ends at once.
    ...recipe("nc", byExitCode, [find("busybox"), "nc", "-w", CONNECT_SECONDS, to, "-e", find("true")]),
    ...recipe("bash", byExitCode, [...limited, find("bash"), "-p", "-c", CONNECT_SCRIPTS.bash, "bash", to]),
    ...interpreted(CONNECT_SCRIPTS, [CONNECT_SECONDS, ...to], byExitCode, image),
    // The wget of busybox refuses these options, as it should: nothing keeps it from following a redirect.
    ...(speaksHTTP ? recipe("wget", ofWget, [find("wget"), wget, `--timeout=${CONNECT_SECONDS}`, url]) : []),
  ];
}

/** With the timestamps that Linux sends. */
const TCP_HEADER_BYTES = 32;
const ICMP_HEADER_BYTES = 8;
const SMALL_PING_BYTES = 56;

function ipHeaderBytes({ family }: IP): number {
  return family === "IPv4" ? 20 : 40;
}

const AGENT = "kubectl-network-inspect";

/**
 * A large request fills exactly one packet. A longer one would be handed on in one piece for the network card to split,
 * and virtual links let such a piece pass whatever their MTU is.
 */
export function requestLines({ ip, port, isLarge }: Omit<HeadRequest, "from">, mtu: number): string[] {
  const lines = ["HEAD / HTTP/1.1", `Host: ${socketText(ip, port)}`, `User-Agent: ${AGENT}`, "Connection: close"];
  if (!isLarge) return lines;
  const room = mtu - ipHeaderBytes(ip) - TCP_HEADER_BYTES - requestText([...lines, ""]).length;
  return [...lines, "X-Padding: x".padEnd(room, "x")];
}

export function requestText(lines: readonly string[]): string {
  return `${lines.join("\r\n")}\r\n\r\n`;
}

function forRequest(probe: HeadRequest, image: Image): Recipe[] {
  const { ip, port, isLarge } = probe;
  const { find, mtu } = image;
  const lines = requestLines(probe, mtu);
  const text = requestText(lines);
  const to = [ip.text, String(port)];
  const headers = ["Accept:", ...lines.slice(1)].flatMap((line) => ["--header", line]);
  const curl = ["--head", "--output", "/dev/null", ...headers, `http://${socketText(ip, port)}/`];
  const limited = [find("timeout"), CONNECT_SECONDS];
  const handOver = ["-e", find("sh"), "-c", CONNECT_SCRIPTS.connected, "sh", text];
  // A here-string gets its last line feed from bash.
  const bash = [find("cat") && find("bash"), "-p", "-c", CONNECT_SCRIPTS.bashRequest, "bash", to, text.slice(0, -1)];
  return [
    ...recipe("curl", ofCurlRequest, [find("curl"), CURL, CONNECT_SECONDS, curl]),
    ...recipe("nc", byExitCode, [...limited, find("busybox"), "nc", to, ...handOver]),
    ...recipe("bash", byExitCode, [...limited, ...bash]),
    ...interpreted(CONNECT_SCRIPTS, [CONNECT_SECONDS, ...to, text], byExitCode, image),
  ].map((each) => ({ ...each, bytes: isLarge ? mtu : undefined }));
}

function forPing({ ip, isLarge, headroom }: Ping, { find, mtu }: Image): Recipe[] {
  const bytes = mtu - headroom;
  const size = isLarge ? bytes - ipHeaderBytes(ip) - ICMP_HEADER_BYTES : SMALL_PING_BYTES;
  const words = ["-q", "-c", "1", "-W", PING_SECONDS, "-s", String(size), ip.text];
  return recipe("ping", ofPing, [find("ping"), words]).map((each) => ({ ...each, bytes: isLarge ? bytes : undefined }));
}

export type ContainerProbe = Lookup | Handshake | HeadRequest | Ping;

/** The ways in which the image could send the probe, with the best first. */
export function recipesFor(probe: ContainerProbe, image: Image): Recipe[] {
  switch (probe.type) {
    case "lookup":
      return forLookup(probe, image);
    case "handshake":
      return forHandshake(probe, image);
    case "request":
      return forRequest(probe, image);
    case "ping":
      return forPing(probe, image);
  }
}
