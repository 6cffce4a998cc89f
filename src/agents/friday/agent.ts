import { VERSION } from "../../model/version.ts";
import { agent, err, LlmError, z } from "../../sdk/mod.ts";
import { Loop, OptionsSchema } from "./loop.ts";
import { gatherTools } from "./toolset.ts";

export default agent({
  id: "friday",
  version: VERSION,
  description: "The built-in coding agent. It needs only a model: Anthropic, OpenAI, Google or a local one.",
}, async (prompt, ctx) => {
  const options = OptionsSchema.safeParse(ctx.config);
  if (!options.success) return err(`The config in friday's profile is not valid:\n${z.prettifyError(options.error)}`);
  try {
    return await new Loop(ctx, { ...options.data, prompt, tools: await gatherTools(ctx) }).run();
  } catch (error) {
    if (!(error instanceof LlmError)) throw error;
    const { message, reason } = error;
    return err(message, reason === "auth" || reason === "rate_limited" ? { reason } : {});
  }
});
