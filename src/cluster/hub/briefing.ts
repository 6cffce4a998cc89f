import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { writeBundle } from "../../git/bundle.ts";
import { keepEdits } from "../../git/commit.ts";
import { normalEntry } from "../../git/copies.ts";
import { branchTip, createBranch, sharedGitDir } from "../../git/repository.ts";
import { gitFields } from "../../git/run.ts";
import { isWhole } from "../../git/worktree.ts";
import { describeJob } from "../../lifecycle/job.ts";
import { FridayError } from "../../model/errors.ts";
import type { Job } from "../../model/job.ts";
import type { Project } from "../../model/project.ts";
import { slug } from "../../model/text.ts";
import { logPath, tailLog } from "../../store/log_file.ts";
import type { StoredRun } from "../../store/runs.ts";
import { exists, readRecord, unlessMissing } from "../../system/files.ts";
import type { Masker } from "../../system/secrets.ts";
import { lockWorkspace } from "../../workspaces/lock.ts";
import { transitFile, upload } from "../objects.ts";
import type { Briefing } from "../protocol.ts";
import type { Hub } from "./hub.ts";

const COPY_BYTES = 32 * 1024 * 1024;

async function shallowCommits(repository: string): Promise<string | null> {
  return readRecord(join(await sharedGitDir(repository), "shallow")) ?? null;
}

/** Names the workers' clone of a project. A history that ends somewhere else gets a new clone. */
export async function projectKey(hub: string, { name, path }: Project): Promise<string> {
  // A repository that cannot be read fails its run at the start, with git's reason.
  const shallow = await shallowCommits(path).catch(() => null);
  return `${slug(name)}-${createHash("sha256").update([hub, path, shallow].join("\0")).digest("hex").slice(0, 12)}`;
}

function requireNoSecret(job: Job, masker: Masker): void {
  for (const key of ["setup", "check"] as const) {
    if (masker.value(job[key]) === job[key]) continue;
    throw new FridayError(
      "denied",
      `The ${key} command holds a secret, and no secret is sent to a worker. Write $NAME in place of \${NAME}, set ` +
        "that variable on the worker and list it in its sandbox.env; or run the task with worker local.",
    );
  }
}

/** The `copy` files that the person has named for workers. */
async function filesToSend(repository: string, config: Config): Promise<Pick<Briefing, "files" | "notices">> {
  const allowed = (entry: string): boolean => config.cluster.copy.map(normalEntry).includes(normalEntry(entry));
  const notices = config.copy.filter((entry) => !allowed(entry)).map((entry) =>
    `"${entry}" stays on the hub. To send it to workers, list it in cluster.copy too.`
  );
  const patterns = config.copy.filter(allowed).map((entry) => `:(glob)${normalEntry(entry)}`);
  const paths = patterns.length > 0
    ? await gitFields(repository, ["ls-files", "-z", "--others", "--", ...patterns])
    : [];
  let bytes = 0;
  const files = paths.flatMap((path) => {
    const found = unlessMissing(() => Deno.statSync(join(repository, path)));
    if (!found?.isFile) return [];
    if ((bytes += found.size) > COPY_BYTES) {
      throw new FridayError("invalid", `cluster.copy names more than ${COPY_BYTES >> 20} MB of files. Name fewer.`);
    }
    const base64 = Buffer.from(Deno.readFileSync(join(repository, path))).toString("base64");
    return { path, mode: (found.mode ?? 0o600) & 0o777, base64 };
  });
  return { files, notices };
}

/** The head of the run's branch, made if need be, with what the person has edited in its worktree here. */
async function startingPoint({ workspace, copy }: Job): Promise<string> {
  const { repository, branch, worktree, base_commit } = workspace;
  if (isWhole(worktree)) return await keepEdits(workspace, copy);
  const tip = await branchTip(repository, branch);
  if (tip === null) await createBranch(repository, branch, base_commit);
  return tip ?? base_commit;
}

/** Describes a run as it stands now, for a worker that has the history of `haves`. */
export async function brief({ app, link }: Hub, run: StoredRun, haves: string[]): Promise<Briefing> {
  using _held = await lockWorkspace(app.home, { id: run.workspace_id }, { holder: `the start of run ${run.id}` });
  const job = await describeJob(app, run);
  const { workspace, workspace: { repository, merging } } = job;
  const settings = app.settings(repository);
  requireNoSecret(job, app.masker);
  const { files, notices } = await filesToSend(repository, settings.config);
  if (exists(join(repository, ".gitmodules"))) {
    notices.push("Submodules are not sent to workers, and stay empty there.");
  }
  const tip = await startingPoint(job);
  using file = transitFile(app.home);
  const wants = [tip, workspace.base_commit, job.personsCommit, ...merging === null ? [] : [merging]];
  const lacking = await writeBundle(repository, { file: file.path, wants, haves });
  return {
    job: { ...job, sessions: {}, workspace: { ...workspace, repository: "", worktree: "" } },
    tip,
    bundle: lacking ? await upload(link, run.marker, file.path) : null,
    shallow: await shallowCommits(repository),
    files,
    notices: app.masker.value([...settings.notices, ...notices]),
    logged: tailLog(logPath(app.home, run.id), 1)[0]?.seq ?? 0,
  };
}
