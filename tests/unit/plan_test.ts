import assert from "node:assert/strict";
import * as fc from "fast-check";
import { endRun } from "../../src/lifecycle/end_run.ts";
import { advancePlan } from "../../src/lifecycle/transitions/steps.ts";
import { blankOutcome } from "../../src/model/run.ts";
import { createPlan, getPlan, stepsOf } from "../../src/store/plans.ts";
import { selectRuns, updateRun } from "../../src/store/runs.ts";
import { createTask, getTask } from "../../src/store/tasks.ts";
import { scratchStore } from "../support/scratch_store.ts";

const node = fc.record({
  parents: fc.array(fc.nat(), { maxLength: 3 }),
  fate: fc.constantFrom("lands", "lands", "lands", "lands", "answers", "fails", "changes nothing", "cannot merge"),
});

Deno.test("in any graph, with any failures and order of ends, a task runs once and only after its predecessors land", async () => {
  using scratch = scratchStore();
  const { app, store, project } = scratch;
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
      const plan = createPlan(store, project, { ...settings, taskIds: tasks.map((task) => task.id) });
      store.transaction(() => advancePlan(app, plan.id));

      const landed = new Set();
      const queued = () => selectRuns(store, "WHERE plan_id = ? AND status = 'queued'", plan.id);
      const taskOf = (run: { task_id: number }) => tasks.find((task) => task.id === run.task_id)!;
      for (let runs = queued(); runs.length > 0; runs = queued()) {
        for (const run of runs) assert.ok(taskOf(run).depends_on.every((id) => landed.has(id)));
        const run = runs[pick(fc.nat) % runs.length]!;
        const { fate } = taskOf(run);
        if (fate === "lands") updateRun(store, run.id, { merged_commit: "abc" });
        if (fate === "lands" || fate === "answers") landed.add(run.task_id);
        const ending = {
          ...blankOutcome("a"),
          status: fate === "fails" ? "failed" : "succeeded",
          coding: fate !== "answers",
        } as const;
        endRun(app, run.id, ending, fate === "cannot merge" ? "The hook refused." : undefined);
        endRun(app, run.id, ending); // A second report, as from a process that took the first for dead.
      }

      const steps = stepsOf(store, plan.id);
      for (const { id, depends_on } of tasks) {
        const free = depends_on.every((other) => landed.has(other));
        assert.equal(selectRuns(store, "WHERE task_id = ?", id).length, free ? 1 : 0);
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
