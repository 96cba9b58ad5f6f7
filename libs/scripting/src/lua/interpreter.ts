import type { LuaWasm } from "wasmoon";
import type { Interpreter, ScriptReply } from "../protocol.ts";
import { PRELUDE } from "./prelude.ts";
import { adaptSource, toLuaLiteral } from "./source.ts";

const OK = 0;
const STRING = 4;
const MAX_TEXT_LENGTH = 8192;

export async function loadLua(): Promise<Interpreter> {
  const { default: wasmoon } = await import("wasmoon");
  const lua = await wasmoon.LuaWasm.initialize();
  return (script, input) => {
    // A fresh state, so that nothing one object's run leaves behind can reach the next.
    const state = lua.luaL_newstate();
    lua.luaL_openlibs(state);
    lua.luaL_loadbufferx(state, PRELUDE, Buffer.byteLength(PRELUDE), "=prelude", "t");
    lua.lua_pushstring(state, adaptSource(script.source));
    lua.lua_pushstring(state, toLuaLiteral(input));
    lua.lua_pushboolean(state, script.language === "lua" && script.useOpenLibs ? 1 : 0);
    const reply = readReply(lua, state, lua.lua_pcallk(state, 3, 3, 0, 0, null));
    lua.lua_close(state);
    return reply;
  };
}

function readReply(lua: LuaWasm, state: number, outcome: number): ScriptReply {
  const text = (index: number): string | undefined =>
    lua.lua_type(state, index) === STRING
      ? lua.lua_tolstring(state, index, null).slice(0, MAX_TEXT_LENGTH)
      : undefined;
  if (outcome !== OK)
    return { kind: "failed", code: "script-failed", message: text(-1) ?? "it raised an error" };
  const type = text(1);
  if (type === "table") return { kind: "returned", value: { status: text(2), message: text(3) } };
  return { kind: "returned", value: type === "nil" ? null : type };
}
