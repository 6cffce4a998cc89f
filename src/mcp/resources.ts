import type { Resource, ResourceTemplate } from "@modelcontextprotocol/sdk/types";
import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import type { Api } from "../operations/catalog.ts";
import type { Context } from "../operations/operation.ts";
import { ask } from "./ask.ts";

export const JSON_TYPE = "application/json";
const LOG_TAIL = 200;

/** A family of URIs. The variable in its path, and any query, are the arguments of `operation`. */
interface Route {
  uriTemplate: string;
  name: string;
  description: string;
  operation: keyof Api;
}

/** The first that matches decides, so fixed names come before variables. */
const ROUTES: Route[] = [
  {
    uriTemplate: "task://list",
    name: "Tasks",
    description: "The project's tasks. Takes the arguments of list_tasks as a query, such as ?status=todo.",
    operation: "list_tasks",
  },
  {
    uriTemplate: "task://search{?q}",
    name: "Task search",
    description: "Tasks that hold the words in q.",
    operation: "list_tasks",
  },
  {
    uriTemplate: "task://{task_id}",
    name: "Task",
    description: "A task, with its notes and runs.",
    operation: "get_task",
  },
  { uriTemplate: "project://list", name: "Projects", description: "Every project.", operation: "list_projects" },
  {
    uriTemplate: "project://{project}",
    name: "Project",
    description: "A project, with task counts.",
    operation: "get_project",
  },
  {
    uriTemplate: "logs://task/{task_id}",
    name: "Task log",
    description: "The end of a task's latest log.",
    operation: "get_logs",
  },
  {
    uriTemplate: "logs://agent/{run_id}",
    name: "Run log",
    description: "The end of a run's log.",
    operation: "get_logs",
  },
];

const isTemplate = ({ uriTemplate }: Route): boolean => uriTemplate.includes("{");

export const LISTED_RESOURCES: Resource[] = ROUTES.filter((route) => !isTemplate(route))
  .map(({ uriTemplate: uri, name, description }) => ({ uri, name, description, mimeType: JSON_TYPE }));

export const TEMPLATES: ResourceTemplate[] = ROUTES.filter(isTemplate)
  .map(({ uriTemplate, name, description }) => ({ uriTemplate, name, description, mimeType: JSON_TYPE }));

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // A client that does not encode sends a project called "100%" as it is.
  }
}

/** The call that `uri` stands for. `URL` is of no use here: it reads what follows `//` as a host name. */
export function resolveUri(uri: string): { operation: keyof Api; args: Record<string, unknown> } {
  const [address = "", ...search] = uri.split("?");
  const path = address.replace(/\/$/, "");
  const { q, ...query } = Object.fromEntries(new URLSearchParams(search.join("?")));
  for (const { uriTemplate, operation } of ROUTES) {
    const [prefix = "", variable] = uriTemplate.replace("{?q}", "").split(/[{}]/);
    if (variable ? !path.startsWith(prefix) || path === prefix : path !== prefix) continue;
    const args: Record<string, unknown> = { ...query };
    if (variable) args[variable] = decode(path.slice(prefix.length));
    if (q !== undefined) args.query = q;
    if (operation === "get_logs" && !("cursor" in args)) args.tail ??= LOG_TAIL;
    return { operation, args };
  }
  const forms = ROUTES.map((route) => route.uriTemplate).join(", ");
  throw new FridayError("not_found", `There is no resource ${clip(uri, 200)}. The forms are ${forms}.`);
}

/** The resource's JSON. */
export async function readResource(uri: string, context: Context): Promise<string> {
  const { operation, args } = resolveUri(uri);
  return JSON.stringify(await ask(context, operation, args));
}
