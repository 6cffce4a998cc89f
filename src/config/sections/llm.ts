import * as z from "zod";

export const LlmSchema = z.strictObject({
  model: z.string().optional().describe("The default model of code agents and `friday`, as `provider:model`."),
  providers: z.record(
    z.string(),
    z.strictObject({
      baseUrl: z.url().optional().describe("Its endpoint. A provider of your own naming is OpenAI-compatible."),
      apiKey: z.string().optional().describe("Its key."),
    }),
  ).default({}).describe("Model providers, by name."),
});

export const HttpSchema = z.strictObject({
  allowHosts: z.array(z.string()).default([]).describe("Loopback or private hosts that `ctx.http` may reach."),
});
