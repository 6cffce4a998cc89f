/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { render } from "preact";
import { followChanges } from "./api/changes.ts";
import { followAddress } from "./route.ts";
import { App } from "./shell/app.tsx";
import { announceEndedRuns } from "./shell/run_notices.ts";
import { signInByLink } from "./shell/sign_in.ts";
import { followTheme } from "./shell/theme.ts";
import { followStorage } from "./stored.ts";

followStorage();
followTheme();
await signInByLink();
addEventListener("hashchange", signInByLink);
followAddress();
followChanges();
announceEndedRuns();
render(<App />, document.body);
