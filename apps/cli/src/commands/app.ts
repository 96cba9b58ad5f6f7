import type { Command } from "commander";
import { addApprove, addDelete, addDiff, addRefresh, addRollback, addSync, addTerminate } from "./app/act.ts";
import { addCreate } from "./app/create.ts";
import { addGet, addHistory, addList, addTree } from "./app/look.ts";
import { addManifests } from "./app/manifests.ts";
import { addWait } from "./app/wait.ts";
import { addWhy } from "./app/why.ts";

export function register(program: Command): void {
  const app = program.command("app").description("Create, inspect, sync and wait for Applications");
  app.commandsGroup("Look:");
  for (const add of [addList, addGet, addDiff, addTree, addManifests, addHistory]) add(app);
  app.commandsGroup("Act:");
  for (const add of [
    addCreate,
    addSync,
    addWait,
    addRefresh,
    addRollback,
    addTerminate,
    addApprove,
    addDelete,
  ])
    add(app);
  addWhy(program);
}
