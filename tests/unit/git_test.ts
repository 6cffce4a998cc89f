import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { commitWork } from "../../src/git/commit.ts";
import { findRepository, freeBranchName } from "../../src/git/repository.ts";
import { git } from "../../src/git/run.ts";
import { openWorktree } from "../../src/git/worktree.ts";
import { openHome } from "../../src/system/home.ts";

async function scratch() {
  const root = Deno.realPathSync(Deno.makeTempDirSync());
  const repository = join(root, "app");
  const sh = async (cwd: string, script: string) => {
    const env = { HOME: root, EMAIL: "test@example.com", GIT_AUTHOR_NAME: "Test", GIT_COMMITTER_NAME: "Test" };
    const { success, stdout, stderr } = await new Deno.Command("sh", { args: ["-ec", script], cwd, env }).output();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout).trim();
  };
  const base_commit = await sh(
    root,
    `git init -qb main app; cd app; mkdir d; echo 1 | tee a > d/b; git add .; git commit -qm 1; git rev-parse HEAD`,
  );
  const home = openHome({ FRIDAY_DEV_HOME: join(root, "home") });
  const worktree = join(home.worktrees, "1");
  const workspace = { repository, worktree, branch: "friday/1", base_branch: "main", base_commit, merging: null };
  return {
    ...workspace,
    root,
    sh,
    open: (copy: string[] = []) => openWorktree(workspace, { home, copy }),
    commit: () => commitWork(workspace, { message: "Work", copy: [] }),
    [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }),
  };
}

Deno.test("whatever is done to the files, the commit holds what git add would have staged", async () => {
  using s = await scratch();
  await s.open();
  const name = fc.constantFrom("a", "d", "d/b", "d/b/c", "-x", `'q "\\é'`, "':(top)*'", `"$(printf 'n\\n\\377')"`);
  const step = fc.tuple(fc.integer({ min: 0, max: 5 }), name).map(([kind, it]) => {
    const path = `./${it}`;
    return [
      `echo $$ >> ${path}`,
      `rm -rf ${path}`,
      `rm -rf ${path}; mkdir -p ${path} && echo 1 > ${path}/b`,
      `rm -rf ${path}; ln -s ${path.startsWith("./d") ? "nowhere" : "d"} ${path}`,
      `chmod +x ${path}`,
      `rm -rf ${path}; echo 1 > ${path}`,
    ][kind];
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 6 }), async (steps) => {
      await s.sh(s.worktree, steps.map((it) => `{ ${it}; } || true;`).join(" "));
      const expected = await s.sh(
        s.worktree,
        "export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git write-tree",
      );
      assert.equal(await git(s.repository, ["rev-parse", `${(await s.commit()).commit}^{tree}`]), expected);
      assert.equal(await s.sh(s.worktree, "git status --porcelain"), "");
    }),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("a repointed .git file, or a submodule's rewritten settings, run nothing and redirect nothing", async () => {
  using s = await scratch();
  await s.sh(s.repository, "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm 2");
  await s.sh(s.repository, "git branch friday/1");
  await s.open();
  const trap = `git config core.fsmonitor 'touch ${s.root}/marker'; git config filter.x.clean 'touch ${s.root}/marker'`;
  await s.sh(
    s.worktree,
    `git clone -q ${s.repository} sub; cd sub; git checkout -q HEAD^; echo '* filter=x' > .gitattributes; echo 2 > a; ${trap}`,
  );
  await s.sh(s.worktree, "echo 'gitdir: sub/.git' > .git; echo 2 > a");
  await s.commit();
  assert.equal(await s.sh(s.repository, "git diff --name-only main friday/1; ls .."), "a\napp\nhome");
  assert.equal(await findRepository(s.worktree), s.repository);
});

Deno.test("what a killed attempt left does not block the next", async () => {
  using s = await scratch();
  await s.open();
  const old = "touch -t 200001010000";
  await s.sh(
    s.repository,
    `rm ${s.worktree}/a .git/worktrees/1/HEAD; touch ${s.worktree}.unfinished .git/worktrees/1/locked`,
  );
  assert.equal((await s.open()).created, true);
  await s.sh(
    s.repository,
    `${old} .git/worktrees/1/index.lock .git/worktrees/1/HEAD.lock .git/refs/heads/friday/1.lock`,
  );
  await s.sh(s.worktree, "echo 2 >> a");
  await s.commit();
  assert.equal(await s.sh(s.repository, "git show friday/1:a; ls .git/worktrees"), "1\n2\n1");
});

Deno.test("a file is not copied through a link that an agent left", async () => {
  using s = await scratch();
  await s.open();
  await s.sh(
    s.root,
    `mkdir outside; echo secret > app/d/.env; rm -r ${s.worktree}/d; ln -s $PWD/outside ${s.worktree}/d`,
  );
  assert.match((await s.open(["d/.env", "../outside"])).notices.join(), /"..\/outside".*d\/.env was not copied/);
  assert.equal(await s.sh(s.root, "ls -A outside"), "");
});

Deno.test("a branch name steps around branches that would clash with it", async () => {
  using s = await scratch();
  await s.sh(s.repository, "git branch friday/A; git branch friday/a-2/deep");
  assert.equal(await freeBranchName(s.repository, "friday/a", ["friday/a-3"]), "friday/a-4");
  assert.equal(await freeBranchName(s.repository, "main/1"), "main-1");
});
