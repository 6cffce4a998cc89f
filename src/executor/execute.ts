import { commitWork, undoingChanges } from "../git/commit.ts";
import { diffSize } from "../git/diff.ts";
import { messageOf } from "../model/errors.ts";
import type { Job } from "../model/job.ts";
import { LIMITS } from "../model/limits.ts";
import { blankOutcome, type CheckResult, type Outcome } from "../model/run.ts";
import { clip, fence } from "../model/text.ts";
import { sandboxProblem } from "../sandbox/confine.ts";
import { runCheck } from "./check.ts";
import { openConversation } from "./conversation.ts";
import { announce } from "./events.ts";
import { failingAs, RunFailure } from "./failure.ts";
import type { Host } from "./host.ts";
import { enterWorktree, prepareWorktree } from "./prepare.ts";

const ERROR_LENGTH = 10_000;

/** Commits what the worktree holds, and records the branch's new state in `outcome`. */
function keepWork(job: Job, host: Host, outcome: Outcome): Promise<{ commit: string; changed: boolean }> {
  const subject = job.prompt.title.replace(/\s+/g, " ");
  const message = `${subject}\n\nTask ${job.taskId}, run ${job.runId}, by ${outcome.agent}.`;
  return failingAs("commit_failed", async () => {
    const { commit, changed, notices } = await commitWork(job.workspace, { message, copy: job.copy });
    announce(host, ...notices, changed ? `Committed ${commit.slice(0, 12)}` : "No file was changed.");
    Object.assign(outcome, { commit }, await diffSize(job.workspace));
    return { commit, changed };
  });
}

function complaint({ command, exit_code, output }: CheckResult): string {
  const failure = `The check \`${command}\` failed${exit_code === null ? "" : ` with status ${exit_code}`}.`;
  return output.trim() === "" ? failure : `${failure}\n\n${fence(output)}`;
}

/** Takes the job as far as it goes, filling in `outcome`. Throws unless it succeeds. */
async function work(job: Job, host: Host, outcome: Outcome): Promise<void> {
  const writes = job.autonomy !== "read-only";
  // The sandbox is probed while git works.
  void sandboxProblem(host.settings);
  using confinement = await failingAs("setup_failed", () => enterWorktree(job, host));
  let feedback = writes ? await failingAs("setup_failed", () => prepareWorktree(job, host, confinement)) : null;
  const conversation = await openConversation(job, host, confinement);

  for (let attempts = 1;; attempts++) {
    const verdict = await conversation.ask(feedback).catch((interruption: unknown) => ({ interruption }));
    outcome.agent = conversation.agent.name;
    outcome.coding = conversation.agent.kind !== "code";
    const kept = keepWork(job, host, outcome);
    // The agent's own failure says more than a failure to commit after it.
    const keptAnyway = (): Promise<{ changed: boolean } | void> =>
      kept.catch((error) => announce(host, messageOf(error)));
    if ("interruption" in verdict) {
      await keptAnyway();
      throw verdict.interruption;
    }
    outcome.result = verdict.result ? clip(verdict.result, LIMITS.result) : null;
    if (!verdict.ok) {
      const changed = (await keptAnyway())?.changed;
      if (!(verdict.unlessChanged && changed)) throw new RunFailure(verdict.reason, verdict.error);
    }
    const { commit } = await kept;
    const command = job.check;
    if (command === null || !writes || (outcome.changed_files === 0 && attempts === 1)) return;

    const checked = await undoingChanges(job.workspace, () => runCheck(command, commit, { ...host, confinement }));
    const check = outcome.check = { ...checked, attempts };
    if (check.passed) return;
    if (attempts > job.checkRetries) {
      throw new RunFailure(
        "check_failed",
        `${complaint(check)}\n\nThe work is on its branch. Send a follow-up to mend it.`,
      );
    }
    feedback = `${complaint(check)}\n\nMend the cause, so that the check passes.`;
  }
}

/** Executes one run, from its worktree to its checked commit. A failure is an outcome: this does not throw. */
export async function execute(job: Job, host: Host): Promise<Outcome> {
  const { runMinutes } = host.settings.config.timeouts;
  const late = new AbortController();
  const timer = setTimeout(() => {
    const remedy = "Send a follow-up to carry on, or raise timeouts.runMinutes.";
    late.abort(new RunFailure("timeout", `The run took more than ${runMinutes} minutes. ${remedy}`));
  }, runMinutes * 60_000);
  const signal = AbortSignal.any([host.signal, late.signal]);
  const outcome = blankOutcome(job.agent);
  try {
    await work(job, { ...host, signal }, outcome);
    return outcome;
  } catch (thrown) {
    const cause: unknown = signal.aborted ? signal.reason : thrown;
    if (signal.aborted && !(cause instanceof RunFailure)) return { ...outcome, status: "stopped" };
    const reason = cause instanceof RunFailure ? cause.reason : "agent_error";
    return { ...outcome, status: "failed", reason, error: clip(host.masker.text(messageOf(cause)), ERROR_LENGTH) };
  } finally {
    clearTimeout(timer);
  }
}
