import { Plus, Workflow } from "lucide-preact";
import type { VNode } from "preact";
import { ofProject, useQuery } from "../api/use_query.ts";
import { link } from "../route.ts";
import { Button } from "../ui/buttons.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { StateBadge } from "../ui/marks.tsx";
import { Page, Sheet } from "../ui/page.tsx";
import { Empty, Pending } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { PlanForm } from "./form.tsx";

export function PlansPage({ project }: { project: string }): VNode {
  const { data, error } = useQuery("list_plans", { project }, ofProject(project));
  const create = (
    <Button icon={Plus} primary onClick={() => openDialog(<PlanForm project={project} />)}>New plan</Button>
  );
  const rows = data?.plans.map((plan) => (
    <li key={plan.id}>
      <a class="run-row" href={link([project, "plans", plan.id])}>
        <span class="line">
          <strong>Plan {plan.id}</strong>
          <StateBadge state={plan.status} />
          <span class="gist clipped grow">{plan.branch}</span>
          <span class="meta">
            <span>{plan.agent}</span>
            <Ago time={plan.created_at} />
          </span>
        </span>
      </a>
    </li>
  ));
  return (
    <Page title="Plans" actions={create}>
      {!rows ? <Pending error={error} /> : rows.length > 0
        ? (
          <Sheet label="Plans">
            <ul class="rows">{rows}</ul>
          </Sheet>
        )
        : (
          <Empty icon={Workflow} title="No plans yet" action={create}>
            A plan runs several tasks in the order of their dependencies, and merges each checked result into one
            branch.
          </Empty>
        )}
    </Page>
  );
}
