import * as z from "zod";

export const MODEL_APIS = ["anthropic", "google", "responses", "chat"] as const;

export const LlmSchema = z.strictObject({
  model: z.string().optional().describe("The default model of code agents and `friday`, as `provider:model`."),
  retries: z.int().min(0).max(8).default(4).describe("How often to repeat a request after a passing failure."),
  providers: z.record(
    z.string(),
    z.strictObject({
      baseUrl: z.url({ protocol: /^https?$/ }).optional().describe("Its endpoint."),
      apiKey: z.string().optional().describe("Its key."),
      api: z.enum(MODEL_APIS).optional()
        .describe("Its protocol. For a provider of your own naming the default is `chat`, OpenAI's Chat Completions."),
      stream: z.boolean().optional().describe("Set it to false for a server whose streamed answers are faulty."),
    }),
  ).default({}).describe("Model providers, by name."),
});

export const HttpSchema = z.strictObject({
  allowHosts: z.array(z.string()).default([])
    .describe("Loopback or private hosts that `ctx.http` may reach, as `host` or `host:port`."),
});
