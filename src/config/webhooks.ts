import * as z from "zod";

export const Webhooks = z.object({});
export type Webhooks = z.infer<typeof Webhooks>;
