import newAgent from "./new_agent.ts";
import writeSdk from "./write_sdk.ts";

export const CODE_OPERATIONS = [newAgent, writeSdk] as const;
