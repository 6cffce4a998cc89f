import * as z from "zod";
import { AUTONOMY_LEVELS } from "../model/autonomy.ts";
import { EVENT_TYPES } from "../model/event.ts";
import { LIMITS } from "../model/limits.ts";
import { FAILURE_REASONS, RUN_STATUSES } from "../model/run.ts";
import { PRIORITIES, TASK_STATUSES } from "../model/task.ts";

export const ARCHIVE_BYTES = 256 * 1024 * 1024;

const id = z.int().positive();
const amount = z.number().min(0);
const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());
const text = z.string().max(LIMITS.text);
const maybe = z.string().nullable();
// These two reach git's command line.
const commit = z.string().regex(/^[0-9a-f]{40,64}$/, "must be a commit id");
const branch = z.string().regex(/^[^-\s]\S*$/, "must be a branch name");

export const TaskRecord = z.object({
  /** Means something only within its archive. */
  id: z.union([id, z.string()]),
  project: z.string().optional(),
  title: z.string().trim().min(1).max(LIMITS.title),
  description: text.default(""),
  status: z.enum(TASK_STATUSES).default("todo"),
  priority: z.enum(PRIORITIES).default("medium"),
  labels: z.array(z.string().trim().min(1).max(LIMITS.label)).max(LIMITS.labels).default([]),
  depends_on: z.array(z.union([id, z.string()])).max(LIMITS.dependencies).default([]),
  created_at: time.optional(),
  updated_at: time.optional(),
  deleted_at: time.nullish(),
  signal: z.unknown().optional(),
  notes: z.array(z.object({ author: z.string(), text, created_at: time.optional() })).default([]),
  revisions: z.array(z.object({ field: z.enum(["title", "description", "labels"]), text, created_at: time })).default(
    [],
  ),
});

export const RunRecord = z.object({
  id,
  task_id: id,
  agent: z.string(),
  autonomy: z.enum(AUTONOMY_LEVELS),
  model: maybe,
  message: maybe,
  status: z.enum(RUN_STATUSES),
  reason: z.enum(FAILURE_REASONS).nullable(),
  result: maybe,
  error: maybe,
  branch,
  worktree: z.string(),
  base_branch: branch.nullable(),
  /** Empty for a plan's run that never started. */
  base_commit: commit.or(z.literal("")),
  commit: commit.nullable(),
  merged_commit: commit.nullable(),
  changed_files: z.int(),
  insertions: z.int(),
  deletions: z.int(),
  check: z.object({
    command: z.string(),
    passed: z.boolean(),
    exit_code: z.int().nullable(),
    commit,
    output: z.string(),
    attempts: z.int(),
  }).nullable(),
  usage: z.object({ input_tokens: amount, output_tokens: amount, cost_usd: amount.nullable() }),
  worker: maybe,
  plan_id: id.nullable(),
  race_id: id.nullable(),
  created_at: time,
  started_at: time.nullable(),
  ended_at: time.nullable(),
  log: z.array(z.object({
    seq: id,
    time,
    type: z.enum(EVENT_TYPES),
    text: z.string().max(2 * LIMITS.event),
    name: z.string().optional(),
    call_id: z.string().optional(),
    is_error: z.boolean().optional(),
    duration_ms: amount.optional(),
  })).default([]),
});

const PlanRecord = z.object({
  id,
  project: z.string(),
  branch,
  agent: z.string(),
  autonomy: z.enum(AUTONOMY_LEVELS),
  worker: maybe,
  budget: z.object({ costUsd: amount.optional(), tokens: amount.optional() }),
  status: z.enum(["running", "succeeded", "failed", "stopped"]),
  error: maybe,
  created_at: time,
  ended_at: time.nullable(),
  steps: z.array(z.object({
    task_id: id,
    state: z.enum(["waiting", "running", "landed", "failed", "blocked", "stopped"]),
    run_id: id.nullable(),
    error: maybe,
  })),
});

/** What `export` writes and `import` reads. */
export const ArchiveSchema = z.object({
  format: z.literal("friday-dev"),
  version: z.literal(1, "is from a newer friday-dev; upgrade to read it"),
  projects: z.array(z.object({ name: z.string().min(1), path: z.string().min(1), created_at: time })).default([]),
  tasks: z.array(TaskRecord),
  runs: z.array(RunRecord).default([]),
  plans: z.array(PlanRecord).default([]),
});

export type Archive = z.output<typeof ArchiveSchema>;
