// friday-dev exec examples/review.ts '{"since": "main"}' --autonomy read-only
import { agent, err, ok, parseInput, z } from "friday-dev/sdk";

const Input = z.object({ since: z.string() });

const Review = z.object({
  summary: z.string(),
  findings: z.array(z.object({ file: z.string(), problem: z.string() })),
});

export default agent({
  id: "review",
  version: "1.0.0",
  description: "Has a model review the changes since a commit or branch",
  inputSchema: Input,
  outputSchema: Review,
}, async (prompt, ctx) => {
  const { since } = parseInput(prompt, Input);
  // The name travels in a variable, so that the shell cannot take it for a command.
  const diff = await ctx.tools.call<{ stdout: string; stderr: string; exit_code: number }>("bash", {
    command: 'git diff --merge-base --end-of-options "$SINCE" --',
    env: { SINCE: since },
  });
  if (diff.exit_code !== 0) return err(diff.stderr);
  if (diff.stdout === "") return ok({ summary: `Nothing has changed since ${since}.`, findings: [] });

  ctx.stream.intent("Reviewing the diff");
  const { object } = await ctx.llm.generateObject([
    { role: "system", content: "Review this diff. Report only faults that would affect a user." },
    { role: "user", content: diff.stdout },
  ], Review);
  return ok(object);
});
