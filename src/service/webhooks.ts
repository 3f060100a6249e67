/** Runs that other programs start. */
export type { WebhookDelivery } from "../webhooks/deliveries.ts";
export * from "../webhooks/receive.ts";
