export { toolPath } from "../../scripts/tools/install.ts";
export { PYTHON } from "../../scripts/tools/system.ts";
