import { fence } from "../../model/text.ts";
import { describeProject, PROJECT_ARGUMENT, projectOf, type Prompt } from "./prompt.ts";

const STEPS = `1. Read the code that it touches, and look for an existing task with list_tasks.
2. Call create_task. The agent will see only the task, so put in its description: what the user can do afterwards, \
the files and conventions to follow, what is out of scope, the tests to add, and how to tell that it is done.
3. If it is too much for one review, make several tasks and link them with depends_on.
4. Show me the tasks, and ask whether to start an agent on them.`;

export const createFeature: Prompt = {
  listing: {
    name: "create-feature",
    title: "Create a feature",
    description: "Turn an idea into a task that an agent can finish.",
    arguments: [
      { name: "feature", description: "What to build", required: true },
      { name: "priority", description: "low, medium, high or urgent" },
      PROJECT_ARGUMENT,
    ],
  },
  async write({ feature = "", priority, project }, context) {
    return [
      "Create a friday-dev task for this feature:",
      fence(feature),
      priority && `Its priority is ${priority}.`,
      describeProject(await projectOf(project, context)),
      STEPS,
    ];
  },
};
