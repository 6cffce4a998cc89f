/** What an agent is told about git under `workspace-write`. */
export const GIT_LIMITS = "Git cannot change this repository's branches, tags or config, so commit, merge, rebase, " +
  "switch and fetch do not work. To undo an edit, use `git restore`, or `git show HEAD:FILE > FILE` if the index is " +
  "read-only. Only the files count: what you stage, or leave in a stash, is forgotten.";

/** What a confined agent is told about the network. */
export const NETWORK_LIMITS =
  "The network is limited. The only way out is the proxy in HTTPS_PROXY, which serves the " +
  "project's package sources, and answers 403 for a host that the user has not allowed. Do not look for a way round. " +
  "If you need a host, say so: the user can run `friday-dev allow HOST`.";
