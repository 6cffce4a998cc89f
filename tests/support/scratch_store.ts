import { scratchFolder } from "../../scripts/shell.ts";
import { openApp } from "../../src/app.ts";
import { ensureProject } from "../../src/store/projects.ts";

/** An app on an empty home, with one project. Its writes are not synced, since no test of it cuts the power. */
export function scratchStore() {
  const folder = scratchFolder();
  const app = openApp({ FRIDAY_DEV_HOME: folder.path, HOME: folder.path });
  const { store } = app;
  store.all("PRAGMA synchronous = OFF");
  const dispose = () => {
    store[Symbol.dispose]();
    folder[Symbol.dispose]();
  };
  return { app, store, project: ensureProject(store, "/code/app"), [Symbol.dispose]: dispose };
}
