import type { PromptParts } from "../../src/model/prompt.ts";
import { renderPrompt } from "../../src/parse/enriched_prompt.ts";
import examples from "../fixtures/parse_cases.json" with { type: "json" };

/** A prompt, and the value or the words of the error that both languages must give for it. */
export interface ParseCase {
  name: string;
  schema: string;
  prompt: string;
  value?: object;
  error_mentions?: string[];
}

export const BARE: PromptParts = {
  title: "Deploy",
  description: "",
  time: "2027-01-02T09:00:00Z",
  earlierRuns: [],
  followUp: null,
  signal: null,
  previousSteps: [],
};

const WANTED = { repository: "acme/new", branch: "main", dry_run: true };
const NEW = JSON.stringify(WANTED);
const TALL = JSON.stringify(WANTED, null, 2);
const OLD = JSON.stringify({ repository: "acme/old", branch: "old" });
const CLONE = '{"operation": "clone", "repository": "acme/old"}';
const DEPLOY = '{"operation": "deploy", "environment": "prod", "version": "2"}';
const OLD_INPUT: Record<string, string> = { operations: CLONE, search: '{"query": "old"}' };

const steps = (...results: string[]) => results.map((result, index) => ({ task_id: index, title: "Build", result }));
const marked = (mark: string) => TALL.replace(/^/gm, mark);
const expecting = (expected: object) => Array.isArray(expected) ? { error_mentions: expected } : { value: expected };

/** What a person types, and the value or the words of the error. Each is tried where an older input would fit. */
const TYPED: [name: string, schema: string, text: string, expected: object][] = [
  ["a Markdown quote", "config", marked("> "), WANTED],
  ["a quoted code fence", "config", `> > \`\`\`json\n${marked("> > ")}\n> > \`\`\``, WANTED],
  ["a Markdown quote, with no schema", "none", marked("> "), WANTED],
  ["a # comment in the object", "config", TALL.replace("{", "{\n  # the target"), WANTED],
  ["a # comment, with no schema", "none", TALL.replace("{", "{ # the target"), WANTED],
  ["a # comment above the object", "config", `# the target\n${TALL}`, WANTED],
  ["the marks of a diff", "config", marked("+ "), ['"repository"', "in front of its lines"]],
  ["the marks of a diff, with no schema", "none", marked("+ "), ["not in a JSON object"]],
  ["a lost opening brace", "config", NEW.slice(1), ["not in a JSON object"]],
  ["a lost brace before an inner object", "none", `"id": 1, "fallback": ${OLD}}`, ["not in a JSON object"]],
  ["a brace that closes too soon", "config", NEW.replace(',"dry', '},"dry'), ['"dry_run"']],
  ["YAML", "config", "repository: acme/new\nbranch: main", ["not in a JSON object"]],
  ["a setting in a sentence", "config", "Again, with dry_run=true", ['"dry_run"']],
  ["a setting beside an object that lacks it", "search", '{"query": "a"} and limit: 3', ['"limit"']],
  ["prose that repeats the object", "config", `Note dry_run: true in ${NEW}\nBranch: main`, WANTED],
  ["a wrapper", "config", `{"config": ${NEW}}`, WANTED],
  ["a wrapper, where every field has a default", "search", '{"config": {"limit": 3}}', { query: "", limit: 3 }],
  ["a wrapped operation", "operations", `{"jobs": [${DEPLOY}]}`, JSON.parse(DEPLOY)],
  ["a wrapped string of JSON", "config", JSON.stringify({ body: NEW }), WANTED],
  ["a wrapper of two", "config", `{"next": ${NEW}, "last": ${OLD}}`, ["acme/new", "acme/old"]],
  ["a wrapped object that does not fit", "config", '{"config": {"repository": "a"}}', ["missing", "branch"]],
  ["a key in camel case", "config", NEW.replace("dry_run", "dryRun"), ['"dryRun"', '"dry_run"']],
  ["a key with a typo", "config", NEW.replace("dry_run", "dry_rnu"), ['"dry_rnu"', '"dry_run"']],
  ["a key of two words, alone", "config", '{"dry run": true}', ['"dry run"', '"dry_run"']],
  ["an operation's key in capitals", "operations", CLONE.replace("}", ', "BRANCH": "b"}'), ['"BRANCH"', '"branch"']],
  ["two spellings that disagree", "config", NEW.replace("}", ', "dryRun": false}'), ["disagree"]],
  ["a key twice", "config", NEW.replace("}", ', "dry_run": false}'), ['"dry_run" twice']],
  ["a field under an unknown key", "search", '{"query": "a", "options": {"limit": 3}}', ['"options"', '"limit"']],
  ["unrelated keys", "config", NEW.replace("}", ', "brand": 1, "run": {"id": 2}, "//": 1, "//": 2}'), WANTED],
  ["a missing comma, then an old object", "config", `${NEW.replace(",", " ")}. Last time: ${OLD}`, ["comma"]],
  ["the same, with no schema", "none", `${NEW.replace(",", " ")}. Last time: ${OLD}`, ["comma"]],
  ["an old object, then a missing comma", "config", `Last time: ${OLD}. Now ${NEW.replace(",", " ")}`, ["comma"]],
  ["a missing field, then an old object", "config", `{"repository": "a"}. Last time: ${OLD}`, ["branch", "stand in"]],
  ["bare keys, then an old object", "none", `{repository: "a"}. Last time: ${OLD}`, ["double quotes"]],
  ["a half-filled template", "config", `{"repository": "prod", "branch": <name>}. Last time: ${OLD}`, ["broken"]],
  ["an addition with dots", "search", '{"query": "a"}, or rather {"limit": 3, ...}', ["broken"]],
  ["a hint with a value", "config", `Format: {"repository": <name>, "branch": "main", ...}. Here: ${NEW}`, WANTED],
  ["a hint in quotes", "config", `Format: {"repository": "<name>", "branch": "<name>"}. Here: ${NEW}`, WANTED],
  ["a hint of types", "config", `${NEW} is a {repository: string, dry_run?: true | false}`, WANTED],
  ["a hint for another operation", "operations", `{"operation": "clone", ...} ${DEPLOY}`, JSON.parse(DEPLOY)],
  ["a value that looks like a placeholder", "search", '{"query": "<div>"}', { query: "<div>", limit: 10 }],
  ["an example, then a fence", "config", `Like ${OLD}:\n\`\`\`json\n${NEW}\n\`\`\``, ["Two", "acme/old", "acme/new"]],
  ["the same object twice", "config", `${NEW}, that is\n${TALL.replace("{", '{"note": 1,')}`, WANTED],
  ["a list of two operations", "operations", `[${CLONE}, ${DEPLOY}]`, ["Two", "clone", "deploy"]],
  ["an operation's fields without its name", "operations", '{"environment": "prod"}', ["missing", "operation"]],
  ["a template in a comment", "config", `<!--\nFor example: ${OLD}\n-->\n${NEW}`, WANTED],
  ["a template in a comment, with no schema", "none", `<!-- ${OLD} -->${NEW}`, WANTED],
  ["a comment's signs in strings", "search", '{"query": "<!-- a -->"}', { query: "<!-- a -->", limit: 10 }],
  ["a comment's signs in prose", "config", `Mind \`<!--\`. ${NEW} And \`-->\`. <!-- `, WANTED],
];

/** What reaches a task from elsewhere. */
const GIVEN: [name: string, schema: string, parts: Partial<PromptParts>, expected: object][] = [
  ["a body of plain text", "config", { signal: { text: `Please deploy\n${TALL}\nThanks` } }, WANTED],
  ["a body of plain text, broken", "config", { signal: { text: `Deploy ${NEW.replace(",", " ")}` } }, ["comma"]],
  ["a body of plain text, with no schema", "none", { signal: { text: `a ${NEW}` } }, { text: `a ${NEW}` }],
  ["a wrapped signal", "config", { signal: { event: "ship", client_payload: WANTED } }, WANTED],
  ["a signal's key in camel case", "search", { signal: { query: "a", Limit: 3 } }, ['"Limit"', '"limit"']],
  ["a signal's plural of a field", "search", { signal: { query: "a", limits: [] } }, { query: "a", limit: 10 }],
  ["what a stranger wrote in a signal", "config", { signal: { issue: { body: `Try ${NEW}` } } }, ["missing"]],
  ["a step's string of JSON", "config", { previousSteps: steps(JSON.stringify(TALL)) }, WANTED],
  ["a step's string of JSON, with no schema", "none", { previousSteps: steps(JSON.stringify(NEW)) }, WANTED],
  ["two steps that differ", "config", { previousSteps: steps(OLD, NEW) }, ["acme/old", "acme/new", "follow-up"]],
  ["a step that shares a key with another's", "config", { previousSteps: steps('{"branch": 1}', NEW) }, WANTED],
  ["a step's title", "config", { previousSteps: [{ task_id: 7, title: `Build ${OLD}`, result: NEW }] }, WANTED],
  ["a comment as the only object", "config", { description: `<!-- ${OLD} -->`, signal: WANTED }, WANTED],
];

export const PARSE_CASES: ParseCase[] = [
  ...examples.cases,
  ...TYPED.flatMap(([name, schema, text, expected]) => {
    const old = OLD_INPUT[schema] ?? OLD;
    const places = {
      "alone": text,
      "in the task": renderPrompt({ ...BARE, description: text, previousSteps: steps(old) }),
      "in a follow-up": renderPrompt({ ...BARE, description: old, followUp: text }),
    };
    return Object.entries(places).map(([place, prompt]) => {
      return { name: `${name}, ${place}`, schema, prompt, ...expecting(expected) };
    });
  }),
  ...GIVEN.map(([name, schema, parts, expected]) => {
    return { name, schema, prompt: renderPrompt({ ...BARE, ...parts }), ...expecting(expected) };
  }),
];
