// Sends HTTP requests to the test cluster's Traefik from outside, and compares its answers with traces.
import { must, SYSTEM_PATH } from "../cluster/processes.ts";
import { ENTRY_POINTS, LOAD_BALANCER_ADDRESS } from "../cluster/traefik.ts";
import { SOUND_SERVICES } from "./route-backends.ts";

/**
 * Sends each request `times` times in a row. Traefik takes a rule's backends in turn, so that meets all of them. Gives
 * the distinct answers to each request: the Service that answered, or else the status code.
 */
export async function send({ enterNetwork }, requests, times) {
  const configOf = ({ url, manner: { method, headers } }) =>
    [
      `connect-to = "::${LOAD_BALANCER_ADDRESS}:"`,
      `request = ${method}`,
      ...Object.entries(headers).map(([name, value]) => `header = "${name}: ${value}"`),
      'write-out = "%{http_code} %header{service}\\n"',
      "path-as-is",
      "max-time = 20",
      ...Array(times).fill(`url = "${url}"\noutput = /dev/null`),
    ].join("\n");
  const curl = ["curl", "--disable", "--silent", "--show-error", "--fail-early", "--config", "-"];
  const input = requests.map(configOf).join("\nnext\n");
  const output = await must([...enterNetwork, ...curl], { input, env: { PATH: SYSTEM_PATH } });
  const answers = output.split("\n").map((line) => line.split(" "));
  return requests.map((_, index) => {
    const own = answers.slice(index * times, (index + 1) * times);
    return [...new Set(own.map(([code, service]) => service || Number(code)))].sort();
  });
}

const CONDITIONS = {
  Host: ({ url }, host) => [url.hostname, url.hostname.replace(/^[^.]+/, "*")].includes(host),
  HostRegexp: ({ url }, pattern) => new RegExp(pattern).test(url.hostname),
  Path: ({ path }, wanted) => path === wanted,
  PathPrefix: ({ path }, prefix) => path.startsWith(prefix),
  PathRegexp: ({ path }, pattern) => new RegExp(pattern).test(path),
  Method: ({ method }, wanted) => method === wanted,
  Header: ({ headers }, name, value) => new Headers(headers).get(name) === value,
  Query: ({ url }, name, value) => url.searchParams.get(name) === value,
};

/** Traefik's rules for routes are conditions joined by `&&`, each of which may have alternatives. */
function matches(rule, request) {
  return rule
    .split(" && ")
    .every((alternatives) =>
      [...alternatives.matchAll(/(\w+)\((".*?")\)/g)].some(([, name, values]) =>
        CONDITIONS[name](request, ...JSON.parse(`[${values}]`)),
      ),
    );
}

/**
 * Gives those of Traefik's own routers that match a request with the highest priority. Between several, it chooses anew
 * whenever it loads its routes.
 */
export function bestRouters(routers, { url: written, manner }) {
  const url = new URL(written);
  const [entryPoint] = Object.entries(ENTRY_POINTS).find(([, { port }]) => port === Number(url.port || 80));
  const request = { ...manner, url, path: decodeURI(url.pathname).replaceAll("//", "/") };
  const matching = routers.filter(({ rule, using }) => rule && using.includes(entryPoint) && matches(rule, request));
  const highest = Math.max(...matching.map(({ priority }) => priority));
  return matching.filter(({ priority }) => priority === highest);
}

/** Traefik makes several routers of one rule of an HTTPRoute. Their names hold the route's name and the rule's index. */
const targetOf = ({ name, service }) => /^httproute-(.+?)-gw-.+-(\d+)-\w+@/.exec(name)?.slice(1).join() ?? service;

export const isLeftToChance = ({ routers }) => new Set(routers.map(targetOf)).size > 1;

const BAD_GATEWAY = 502;
const isService = (answer) => typeof answer === "string";
const isServed = (answer) => isService(answer) || answer < 400;

export function stateOf({ answers }) {
  return answers.every(isServed) ? "reaches" : answers.some(isServed) ? "partly" : "blocked";
}

/**
 * Says how a request's `trace` departs from its real `answers`, if it does. That nothing listens on a target port, which
 * gives 502, is sure only for a trace that `hasLookedIntoPods`.
 */
export function disagreement(request, hasLookedIntoPods) {
  const { answers, trace } = request;
  if (trace.state === "unknown") {
    const isExcused = isLeftToChance(request) || (!hasLookedIntoPods && answers.includes(BAD_GATEWAY));
    return isExcused ? undefined : "it is unknown";
  }
  if (trace.state !== stateOf(request)) return "the state differs";

  const chosen = trace.hops
    .flatMap(({ id, objects }) => (id === "route" ? objects : []))
    .filter(({ kind, name }) => kind === "Service" && SOUND_SERVICES.includes(name))
    .map(({ namespace, name }) => `${namespace}/${name}`);
  if (String([...new Set(chosen)].sort()) !== String(answers.filter(isService))) return "the Services differ";

  const codes = answers.filter((answer) => !isService(answer));
  const stated = [...trace.because.matchAll(/(?:gets? |redirect \()(\d{3})\b/g)].map(([, code]) => Number(code));
  if (stated.some((code) => !codes.includes(code))) return "the status code differs";
  return stated.length === 0 && codes.some((code) => code !== BAD_GATEWAY) ? "it states no status code" : undefined;
}
