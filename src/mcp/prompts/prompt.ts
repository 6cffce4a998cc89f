import type { Prompt as Listing } from "@modelcontextprotocol/sdk/types";
import type { Api } from "../../operations/catalog.ts";
import type { Context } from "../../operations/operation.ts";
import { ask } from "../ask.ts";

/** Arguments as the person typed them. Empty ones are left out. */
export type PromptArguments = Record<string, string | undefined>;
/** Falsy ones are left out. */
export type Paragraphs = (string | false | null | undefined)[];
export type ProjectView = Api["get_project"]["output"];

export interface Prompt {
  listing: Listing;
  write(args: PromptArguments, context: Context): Promise<Paragraphs>;
}

export const PROJECT_ARGUMENT = { name: "project", description: "Name or path. Default: the open repository" };

export function projectOf(project: string | undefined, context: Context): Promise<ProjectView> {
  return ask(context, "get_project", { project });
}

/** What a model should know in order to write a good task for this project. */
export function describeProject({ name, path, labels, check }: ProjectView): string {
  return [
    `The project is ${JSON.stringify(name)}, at ${path}.`,
    labels.length > 0 ? `Labels in use: ${labels.join(", ")}.` : "It has no labels yet.",
    check
      ? `An agent's work must pass its check command: ${check}`
      : "It has no check command, so say in a task how to test the work.",
  ].join("\n");
}
