/* Scripts that work the parser, the interpreter loop, tables, strings, floats, the collector,
   coroutines and errors. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char *const scripts[] = {
    "local composite, primes = {}, 0\n"
    "for n = 2, 60000 do\n"
    "  if not composite[n] then\n"
    "    primes = primes + 1\n"
    "    for m = n * n, 60000, n do composite[m] = true end\n"
    "  end\n"
    "end\n"
    "return primes",

    "local function place(row, columns, left, right)\n"
    "  if row == 8 then return 1 end\n"
    "  local ways, free = 0, ~(columns | left | right) & 255\n"
    "  while free ~= 0 do\n"
    "    local bit = free & -free\n"
    "    free = free ~ bit\n"
    "    ways = ways + place(row + 1, columns | bit, (left | bit) << 1, (right | bit) >> 1)\n"
    "  end\n"
    "  return ways\n"
    "end\n"
    "return place(0, 0, 0, 0)",

    "local Vector = {}\n"
    "local function vector(x, y) return setmetatable({x = x, y = y}, Vector) end\n"
    "function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end\n"
    "function Vector.__mul(a, k) return vector(a.x * k, a.y * k) end\n"
    "local at, speed = vector(1, 0), vector(0, 1.1)\n"
    "for _ = 1, 6000 do\n"
    "  speed = speed + at * (-0.01 / math.sqrt(at.x * at.x + at.y * at.y))\n"
    "  at = at + speed * 0.01\n"
    "end\n"
    "return math.floor(at.x * 1000) .. ' ' .. math.floor(at.y * 1000)",

    "local lines = {}\n"
    "for i = 1, 4000 do lines[i] = ('key%x=%d;'):format(i * 40503 % 65521, i) end\n"
    "table.sort(lines)\n"
    "local text, total = table.concat(lines), 0\n"
    "for key, value in text:gmatch('(%w+)=(%d+)') do total = total + #key * tonumber(value) end\n"
    "return total .. ' ' .. text:gsub('%d+', string.reverse):sub(-30) .. utf8.len(text)",

    "local numbers = coroutine.wrap(function() for i = 1, 3000 do coroutine.yield(i) end end)\n"
    "local sum = 0\n"
    "for i = 1, 3000 do\n"
    "  local ok, value = pcall(function() if i % 3 == 0 then error({i}) end return numbers() end)\n"
    "  sum = sum + (ok and value or -value[1])\n"
    "end\n"
    "return sum",

    "local value = 1\n"
    "for i = 1, 1000 do\n"
    "  local source = ('local n = ... if n > %d then n = n // 3 end return n * 2 + %d'):format(i * 9, i)\n"
    "  value = load(string.dump(load(source)))(value)\n"
    "end\n"
    "return value",
};

static const luaL_Reg libraries[] = {
    {"_G", luaopen_base},     {"coroutine", luaopen_coroutine}, {"math", luaopen_math},
    {"table", luaopen_table}, {"string", luaopen_string},       {"utf8", luaopen_utf8},
};

int main(void) {
  lua_State *lua = luaL_newstate();
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
    luaL_requiref(lua, libraries[i].name, libraries[i].func, 1);
  for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
    lua_settop(lua, 0);
    int failed = luaL_dostring(lua, scripts[i]);
    puts(lua_tostring(lua, -1));
    if (failed) return 1;
  }
  lua_close(lua);
  return 0;
}
