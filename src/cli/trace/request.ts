// The flags that complete an HTTP request, and choose its entry.
import type { ObjectOperand, TraceQuestion } from "../../model/trace.ts";
import { Problem } from "../../util/problem.ts";
import { flag, type Flag, type FlagValues } from "../args/flag.ts";
import type { ValueType } from "../args/values.ts";
import { OBJECT_NAME } from "./operands.ts";

const ENTRY_KINDS = new Map([
  ...["ingress", "ingresses", "ing"].map((word) => [word, "Ingress"] as const),
  ...["gateway", "gateways", "gtw"].map((word) => [word, "Gateway"] as const),
  ...["route", "routes"].map((word) => [word, "Route"] as const),
]);

const entry: ValueType<ObjectOperand> = {
  expected: "ingress/NAME, gateway/NAME, route/NAME or TYPE/NAMESPACE/NAME",
  parse(text) {
    const [type = "", ...path] = text.split("/");
    const kind = ENTRY_KINDS.get(type.toLowerCase().replace(/\..*/, ""));
    const name = path.at(-1);
    const isValid = path.length <= 2 && path.every((part) => OBJECT_NAME.test(part));
    return kind && name && isValid ? { type: "object", kind, name, namespace: path.at(-2) } : undefined;
  },
};

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

const method: ValueType<string> = {
  expected: "a method such as GET or POST",
  parse: (text) => (/^[a-z-]{1,20}$/i.test(text) ? text.toUpperCase() : undefined),
  choices: ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"],
};

/** A header can hold a credential, so a mistake in one is not quoted. Several of one name are joined, as HTTP has it. */
const header: Flag<Map<string, string>> = {
  heading: "scope",
  placeholder: "'NAME: VALUE'",
  describe: "A header of the URL's request; repeatable, and never printed",
  read(texts) {
    const headers = new Map<string, string>();
    for (const text of texts) {
      const [name = "", ...rest] = text.split(":");
      if (rest.length === 0 || !TOKEN.test(name)) throw new Problem("invalid value for --header", "Use 'NAME: VALUE'.");
      const key = name.toLowerCase();
      const values = [key === "host" ? undefined : headers.get(key), rest.join(":").trim()];
      headers.set(key, values.filter((value) => value !== undefined).join(key === "cookie" ? "; " : ","));
    }
    return headers;
  },
};

export const requestFlags = {
  via: flag({
    heading: "scope",
    placeholder: "TYPE/NAME",
    describe: "The Ingress, Gateway or Route whose proxy takes the request",
    type: entry,
    complete: () => ["ingress/", "gateway/", "route/"],
  }),
  method: flag({
    heading: "scope",
    placeholder: "METHOD",
    describe: "The method of the URL's request (default: GET)",
    type: method,
  }),
  header,
};

/** In a file of checks, the flags apply to each line that has a URL. */
export function withRequest(
  questions: readonly TraceQuestion[],
  flags: FlagValues<typeof requestFlags>,
): TraceQuestion[] {
  const { via, method, header: headers } = flags;
  const hasURL = questions.some(({ http }) => http);
  if (!hasURL && (method !== undefined || headers.size > 0)) {
    throw new Problem("--method and --header need a URL", "Give TO as http://HOST/PATH or https://HOST/PATH.");
  }
  return questions.map((question) => {
    const { http } = question;
    if (!http) return hasURL || !via ? question : { ...question, via };
    return { ...question, via, http: { ...http, method: method ?? http.method, headers } };
  });
}
