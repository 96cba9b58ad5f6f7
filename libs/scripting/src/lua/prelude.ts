import { CONCAT_MARK } from "./source.ts";

/**
 * Runs first in each fresh state. It takes the script, the object's literal and the library choice, builds an
 * environment from an allow list with Lua 5.1's names, and returns the result's type, status and message.
 */
export const PRELUDE = `
local source, literal, openLibs = ...
local format, concat, find = string.format, table.concat, string.find

local function whole(value)
  return math.type(value) == "float" and math.tointeger(value) or value
end

local function pick(from, names)
  local picked = {}
  for name in names:gmatch("%S+") do picked[name] = from[name] end
  return picked
end

local env = pick(_G, [[assert error getmetatable ipairs next pairs pcall rawequal rawget rawset select
  setmetatable tonumber type xpcall]])
env._G, env._VERSION, env.unpack = env, "Lua 5.1", table.unpack
env.obj = assert(load("return " .. literal, "=obj", "t", {}))()
env.os = pick(os, "clock date difftime time")
env.table = pick(table, "insert remove sort unpack")
function env.print() end
function env.tostring(value) return tostring(whole(value)) end
function env.loadstring(text, name) return load(text, name, "t", env) end
function env.table.getn(list) return #list end
function env.table.maxn(list)
  local highest = 0
  for key in pairs(list) do if type(key) == "number" and key > highest then highest = key end end
  return highest
end
function env.table.concat(list, separator, first, last)
  local items = {}
  for index = first or 1, last or #list do items[#items + 1] = whole(list[index]) or false end
  return concat(items, separator)
end

local function operand(value)
  if type(value) == "string" or type(value) == "number" or getmetatable(value) then return whole(value) end
  error("attempt to concatenate a " .. type(value) .. " value", 3)
end
local right = { __concat = function(left, held) return operand(left) .. held[1] end }
env.${CONCAT_MARK} = setmetatable({}, {
  __concat = function(_, value) return setmetatable({ operand(value) }, right) end,
})

function string.format(pattern, ...)
  local values, index = table.pack(...), 0
  for conversion in pattern:gmatch("%%[-+ #0-9.]*(.)") do
    if conversion ~= "%" then
      index = index + 1
      local value = values[index]
      if type(value) == "number" and find(conversion, "[dioxXc]") then value = math.modf(value) end
      values[index] = whole(value)
    end
  end
  return format((pattern:gsub("%%([%%v])", { v = "%s" })), table.unpack(values, 1, values.n))
end

if openLibs then
  env.string = pick(string, "byte char find format gmatch gsub len lower match rep reverse sub upper")
  env.string.gfind = string.gmatch
  env.math = pick(math, [[abs acos asin atan ceil cos deg exp floor fmod huge log max min modf pi rad random
    randomseed sin sqrt tan]])
  env.math.mod, env.math.atan2 = math.fmod, math.atan
  function env.math.pow(base, exponent) return base ^ exponent end
  function env.math.log10(value) return math.log(value, 10) end
  env.coroutine = pick(coroutine, "create resume running status wrap yield")
end
getmetatable("").__index = env.string

function env.require(name)
  local library = (name == "os" or name == "table" or name == "string" or name == "math") and env[name]
  return library or error("module '" .. tostring(name) .. "' not found", 2)
end

local function text(value)
  if type(value) == "string" or type(value) == "number" then return tostring(whole(value)) end
end
local script, problem = load(source, "=health.lua", "t", env)
if not script then error(problem, 0) end
local result = script()
if type(result) ~= "table" then return type(result) end
return "table", text(result.status), text(result.message)
`;
