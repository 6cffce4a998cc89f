import type { GetPromptResult } from "@modelcontextprotocol/sdk/types";
import { FridayError } from "../../model/errors.ts";
import { clip } from "../../model/text.ts";
import type { Context } from "../../operations/operation.ts";
import { createFeature } from "./create_feature.ts";
import { fixBug } from "./fix_bug.ts";
import type { Prompt, PromptArguments } from "./prompt.ts";
import { reviewCode } from "./review_code.ts";

export const PROMPTS: Prompt[] = [createFeature, fixBug, reviewCode];

/** Clients send a box that was left empty as "" or null. */
function readArguments({ listing }: Prompt, given: Record<string, string | null | undefined>): PromptArguments {
  const known = listing.arguments ?? [];
  const args = Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => value?.trim() ? [[name, value.trim()]] : []),
  );
  const unknown = Object.keys(args).find((name) => !known.some((argument) => argument.name === name));
  const missing = known.find(({ name, required }) => required && !(name in args));
  if (unknown === undefined && !missing) return args;
  const problem = unknown === undefined
    ? `needs the argument ${missing?.name}`
    : `has no argument "${clip(unknown, 200)}"`;
  throw new FridayError("invalid", `${listing.name} ${problem}. It takes ${known.map(({ name }) => name).join(", ")}.`);
}

export async function getPrompt(
  name: string,
  given: Record<string, string | null | undefined>,
  context: Context,
): Promise<GetPromptResult> {
  const prompt = PROMPTS.find(({ listing }) => listing.name === name);
  if (!prompt) {
    const names = PROMPTS.map(({ listing }) => listing.name).join(", ");
    throw new FridayError("not_found", `There is no prompt "${clip(name, 200)}". The prompts are ${names}.`);
  }
  const paragraphs = await prompt.write(readArguments(prompt, given), context);
  const text = context.app.masker.text(paragraphs.filter(Boolean).join("\n\n"));
  return { description: prompt.listing.description, messages: [{ role: "user", content: { type: "text", text } }] };
}
