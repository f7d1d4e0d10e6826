import { PodView } from "../resources/pod-view.ts";
import type { Input } from "./input.ts";

/** Which pods to enter is known only once all else has been read, so a live run does that afterwards. Files may hold views. */
export const podViews: Input = { resource: PodView, after: [], queries: () => [], gap: () => undefined };
