import type { Input } from "./input.ts";

/** What a trace from the apiserver reads before it starts. */
export const FOR_WEBHOOKS: readonly Input[] = [];
