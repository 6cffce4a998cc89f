import getPlan from "./get_plan.ts";
import listPlans from "./list_plans.ts";
import runPlan from "./run_plan.ts";

export const PLAN_OPERATIONS = [runPlan, getPlan, listPlans] as const;
