import createTask from "./create_task.ts";
import deleteTask from "./delete_task.ts";
import getTask from "./get_task.ts";
import listTasks from "./list_tasks.ts";
import restoreTask from "./restore_task.ts";
import taskHistory from "./task_history.ts";
import updateTask from "./update_task.ts";

export const TASK_OPERATIONS = [
  createTask,
  getTask,
  listTasks,
  updateTask,
  deleteTask,
  restoreTask,
  taskHistory,
] as const;
