/** What an agent is told about git under `workspace-write`. */
export const GIT_LIMITS = "Git cannot change this repository's branches, tags, stash or config, so commit, stash, " +
  "reset, merge, rebase, switch and fetch do not work. To undo an edit, use `git restore`, or " +
  "`git show HEAD:FILE > FILE` if the index is read-only. Only the files count: what you stage is forgotten.";
