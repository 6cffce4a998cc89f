import type { Browser, Page } from "playwright-core";
import { openApp } from "../../src/app.ts";
import { PRIORITIES, TASK_STATUSES } from "../../src/model/task.ts";
import { ensureProject } from "../../src/store/projects.ts";
import { createTask } from "../../src/store/tasks.ts";
import { launchBrowser, openDashboard } from "../../tests/support/browser.ts";
import type { Row } from "./measure.ts";

type Dashboard = Awaited<ReturnType<typeof openDashboard>>;

const [TASKS, FEW_TASKS] = [10_000, 50];
const [LINES, FEW_LINES] = [100_000, 2_000];
const ROUNDS = 5;

/** An agent that prints as many lines as its task's title says. */
const PRINTER = {
  command: "sh",
  args: ["-c", `seq -f 'line %g: compiling the module and running its tests' $(sed -n 's/^Task: Print //p')`],
};

/** Scrolls the log by a fast flick each frame, from its middle, and gives the time between frames. */
const FRAME_TIMES = `(async () => {
  const log = document.querySelector(".feed .scroller");
  const times = [];
  log.scrollTop = log.scrollHeight / 2;
  for (let last = await new Promise(requestAnimationFrame), frame = 0; frame < 300; frame++) {
    log.scrollTop += frame < 150 ? -120 : 240;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
})()`;

function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)] ?? NaN;
}

/** The median time from asking for the page afresh until `ready` holds, by the page's own clock. */
async function loadTime(page: Page, ready: string): Promise<number> {
  const times: number[] = [];
  while (times.length < ROUNDS) {
    await page.reload({ waitUntil: "commit" });
    times.push(
      await page.evaluate<number>(`(async () => {
      do await new Promise(requestAnimationFrame); while (!(${ready}));
      return performance.now();
    })()`),
    );
  }
  return percentile(times, 0.5);
}

function addTasks({ world }: Dashboard, count: number): void {
  using store = openApp(world.env).store;
  const project = ensureProject(store, world.repo);
  store.transaction(() => {
    for (let at = 0; at < count; at++) {
      const [status, priority] = [TASK_STATUSES[at % TASK_STATUSES.length], PRIORITIES[at % PRIORITIES.length]];
      createTask(store, project, {
        title: `Handle case ${at} in the importer`,
        status,
        priority,
        labels: [`area-${at % 12}`],
      });
    }
  });
}

async function board(browser: Browser): Promise<Row> {
  await using dashboard = await openDashboard(browser);
  const filled = `document.querySelectorAll(".column:has(.card)").length === ${TASK_STATUSES.length}`;
  addTasks(dashboard, FEW_TASKS);
  const reference = await loadTime(dashboard.page, filled);
  addTasks(dashboard, TASKS - FEW_TASKS);
  const ours = await loadTime(dashboard.page, filled);
  const measure = `Board of 10,000 tasks, until every column has cards (reference: ${FEW_TASKS} tasks)`;
  return { measure, ours, reference, ratio: ours / reference, target: "under 1,000 ms", met: ours < 1_000 };
}

async function logTimes({ api, visit, page }: Dashboard, lines: number): Promise<{ open: number; frame: number }> {
  const { id: task_id } = await api("create_task", { title: `Print ${lines}` });
  let run = await api("run_agent", { task_id, agent: "printer" });
  while (run.ended_at === null) run = await api("get_run", { run_id: run.id, wait_seconds: 50 });
  if (run.status !== "succeeded") throw new Error(`The run that fills the log did not succeed: ${run.error}`);
  await visit(`tasks/${task_id}/log`);
  const open = await loadTime(page, `document.querySelector(".feed")?.textContent.includes("line ${lines}:")`);
  return { open, frame: percentile(await page.evaluate<number[]>(FRAME_TIMES), 0.95) };
}

async function log(browser: Browser): Promise<Row[]> {
  await using dashboard = await openDashboard(browser, { config: { agents: { printer: PRINTER } } });
  const [few, many] = [await logTimes(dashboard, FEW_LINES), await logTimes(dashboard, LINES)];
  const row = (what: string, key: "open" | "frame", limit: number): Row => ({
    measure: `Log of 100,000 lines, ${what} (reference: 2,000 lines)`,
    ours: many[key],
    reference: few[key],
    ratio: many[key] / few[key],
    target: `under ${limit.toLocaleString("en")} ms`,
    met: many[key] < limit,
  });
  return [row("until its end shows", "open", 2_000), row("95th percentile frame while scrolling", "frame", 20)];
}

/** The dashboard in Chromium at full size, against itself with little data. Times are in milliseconds. */
export async function benchDashboard(): Promise<Row[]> {
  await using browser = await launchBrowser();
  return [await board(browser), ...await log(browser)];
}
