import * as z from "zod";
import type { Usage } from "../../model/usage.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export interface UsageRow extends Usage {
  /** `YYYY-MM-DD`, in this machine's time zone. */
  day: string;
  agent: string;
  runs: number;
}

export default operation({
  name: "get_usage",
  title: "Get usage",
  description: "Sum tokens and cost by day and agent.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({
    project: field.projectFilter,
    days: z.int().min(1).max(3660).default(30).describe("How many days to cover, ending today"),
  }),
  command: { words: "usage", examples: ["usage --days 7"] },
  async handler({ project, days }, context) {
    const { store } = context.app;
    const usage = store.all<UsageRow>(
      `SELECT date(r.created_at, 'localtime') AS day, agent, count(*) AS runs,
         sum(usage ->> 'input_tokens') AS input_tokens, sum(usage ->> 'output_tokens') AS output_tokens,
         sum(usage ->> 'cost_usd') AS cost_usd
       FROM runs r JOIN tasks t ON t.id = task_id
       WHERE (?1 IS NULL OR project_id = ?1) AND day > date('now', 'localtime', ?2) GROUP BY day, agent`,
      project === undefined ? null : (await chooseProject(project, context)).id,
      `-${days} days`,
    );
    return { usage };
  },
});
