// The kinds that make the apiserver call a Service.
import type { Resource } from "../resource.ts";

export const WEBHOOK_KINDS: readonly Resource[] = [];
