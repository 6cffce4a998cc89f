import newAgent from "./new_agent.ts";

export const CODE_OPERATIONS = [newAgent] as const;
