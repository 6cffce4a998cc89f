import assert from "node:assert/strict";
import * as fc from "fast-check";
import { endJob } from "../../src/lifecycle/transitions/end.ts";
import { beginPlan } from "../../src/lifecycle/transitions/steps.ts";
import { blankOutcome } from "../../src/model/run.ts";
import { activeJobs } from "../../src/store/jobs.ts";
import { getPlan, stepsOf } from "../../src/store/plans.ts";
import { runsOfTask } from "../../src/store/runs.ts";
import { createTask, getTask } from "../../src/store/tasks.ts";
import { scratchStore } from "../support/scratch_store.ts";

const node = fc.record({
  parents: fc.array(fc.nat(), { maxLength: 3 }),
  fate: fc.constantFrom("lands", "lands", "lands", "lands", "answers", "fails", "changes nothing", "cannot merge"),
});

Deno.test("in any graph, with any failures and order of ends, a task runs once and only after its predecessors land", async () => {
  using scratch = scratchStore();
  const { store, project } = scratch;
  const property = fc.property(
    fc.array(node, { minLength: 1, maxLength: 14, size: "max" }),
    fc.gen(),
    (nodes, pick) => {
      const tasks: { id: number; depends_on: number[]; fate: string }[] = [];
      for (const { parents, fate } of nodes) {
        const depends_on = tasks.length === 0 ? [] : parents.map((n) => tasks[n % tasks.length]!.id);
        tasks.push({ id: createTask(store, project, { title: "t", depends_on }).id, depends_on, fate });
      }
      const settings = { branch: "plan", agent: "a", autonomy: "workspace-write", worker: null, budget: {} } as const;
      const taskIds = tasks.map((task) => task.id);
      const plan = { id: store.transaction(() => beginPlan(store, project, { ...settings, taskIds })) };

      const landed = new Set();
      const queued = () => activeJobs(store, "plan_id", plan.id);
      const taskOf = (job: { task_id: number }) => tasks.find((task) => task.id === job.task_id)!;
      for (let jobs = queued(); jobs.length > 0; jobs = queued()) {
        for (const job of jobs) assert.ok(taskOf(job).depends_on.every((id) => landed.has(id)));
        const job = jobs[pick(fc.nat) % jobs.length]!;
        const { fate } = taskOf(job);
        if (fate === (job.kind === "merge" ? "lands" : "answers")) landed.add(job.task_id);
        const run = {
          ...blankOutcome("a"),
          status: fate === "fails" ? "failed" : "succeeded",
          commit: "abc",
          changed_files: fate === "lands" || fate === "cannot merge" ? 1 : 0,
          coding: fate !== "answers",
        } as const;
        const merge = fate === "lands"
          ? { status: "merged", commit: "def", head: "abc", start: "123", already_merged: false } as const
          : {
            status: "refused",
            conflict: false,
            refusal: { code: "conflict", message: "No.", remedies: [] },
          } as const;
        endJob(store, job, job.kind === "run" ? run : merge);
        endJob(store, job, { status: "stopped" }); // A second report, as from a process that took the first for dead.
      }

      const steps = stepsOf(store, plan.id);
      for (const { id, depends_on } of tasks) {
        const free = depends_on.every((other) => landed.has(other));
        assert.equal(runsOfTask(store, id).length, free ? 1 : 0);
        assert.equal(
          steps.find((step) => step.task_id === id)!.state,
          landed.has(id) ? "landed" : free ? "failed" : "blocked",
        );
        assert.equal(getTask(store, id).status === "done", landed.has(id));
      }
      assert.equal(getPlan(store, plan.id).status, landed.size === tasks.length ? "succeeded" : "failed");
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 100 });
});
