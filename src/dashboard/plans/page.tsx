import { GitBranch, Play } from "lucide-preact";
import type { VNode } from "preact";
import { ofProject, useQuery } from "../api/use_query.ts";
import { link } from "../route.ts";
import { Button, StopButton } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { StateBadge } from "../ui/marks.tsx";
import { Page, Unloaded } from "../ui/page.tsx";
import { Problem } from "../ui/states.tsx";
import { spending } from "../ui/words.ts";
import { PlanForm } from "./form.tsx";
import { PlanGraph } from "./graph.tsx";

export function PlanPage({ project, id }: { project: string; id: number }): VNode {
  const { data: plan, error } = useQuery("get_plan", { plan_id: id }, ofProject(project));
  if (!plan) return <Unloaded error={error} />;
  const { steps, counts: { landed = 0, skipped = 0 } } = plan;
  const failed = steps.filter((step) => step.state === "failed" && step.error);
  return (
    <Page
      title={`Plan ${plan.id}`}
      parent={{ label: "Plans", href: link([project, "plans"]) }}
      badge={<StateBadge state={plan.status} />}
      actions={plan.status === "running"
        ? <StopButton target={{ plan_id: id }} />
        : landed + skipped < steps.length && (
          <Button
            icon={Play}
            primary
            onClick={() => openDialog(<PlanForm project={project} after={plan} />)}
          >
            Run the rest
          </Button>
        )}
    >
      <div class="toolbar">
        <progress aria-label="Tasks landed" value={landed + skipped} max={steps.length} />
        <strong>{landed} of {steps.length} landed{skipped > 0 && `, ${skipped} skipped`}</strong>
        <span class="meta">
          <span>{plan.agent}</span>
          <span>{plan.autonomy}</span>
          <span>{spending(plan.usage)}</span>
        </span>
        <span class="meta branches">
          <GitBranch />
          <span class="clipped">{plan.branch}</span>
        </span>
      </div>
      <section class="scroller canvas" aria-label="Dependency graph" tabIndex={0}>
        <PlanGraph project={plan.project} steps={steps} />
      </section>
      {(plan.error || failed.length > 0) && (
        <section class="dock failures" aria-label="Failures" tabIndex={0}>
          <Problem text={plan.error} />
          {failed.map((step) => <Problem key={step.task_id} text={`#${step.task_id}: ${step.error}`} />)}
        </section>
      )}
    </Page>
  );
}
