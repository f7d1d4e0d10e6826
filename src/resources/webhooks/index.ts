// The kinds that make the apiserver call a Service.
import type { Resource } from "../resource.ts";
import {
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
  type WebhookConfiguration,
} from "./admission.ts";
import { APIService } from "./api-service.ts";

export type WebhookObject = WebhookConfiguration | APIService;

export const WEBHOOK_KINDS: readonly Resource<WebhookObject>[] = [
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
  APIService,
];
