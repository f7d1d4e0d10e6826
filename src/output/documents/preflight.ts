import { NEW_NODE_PORT } from "../../model/service-spec.ts";
import type { Preflight } from "../../queries/preflight/types.ts";
import { commandText } from "../terminal/shell.ts";
import { answerDocument } from "./head.ts";

export function preflightDocument(preflight: Preflight): object {
  const services = preflight.services.map((change) => ({ ...change, commands: change.commands.map(commandText) }));
  const shown = (key: string, value: unknown): unknown =>
    /^(healthCheckN|n)odePort$/.test(key) && value === NEW_NODE_PORT ? "new" : value;
  return JSON.parse(JSON.stringify({ ...answerDocument("Preflight", preflight), services }, shown)) as object;
}
