import createProject from "./create_project.ts";
import getProject from "./get_project.ts";
import listProjects from "./list_projects.ts";

export const PROJECT_OPERATIONS = [createProject, getProject, listProjects] as const;
