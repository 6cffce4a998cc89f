import getDiff from "./get_diff.ts";
import getFile from "./get_file.ts";
import prune from "./prune.ts";

export const REVIEW_OPERATIONS = [getDiff, getFile, prune] as const;
