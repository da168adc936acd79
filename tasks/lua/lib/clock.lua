-- Redis's clock, read at most once per script.

local clock

local function now_us()
  if not clock then
    local time = redis.call('TIME')
    clock = time[1] * 1000000 + time[2]
  end
  return clock
end

local function now_ms() return math.floor(now_us() / 1000) end
local function now_s() return math.floor(now_us() / 1000000) end

-- Left to themselves, Lua and some Redis versions write large numbers with an exponent.
-- This takes a number, not text, and drops any fraction. It has two halves since
-- formatting a float is slow, and a Redis for Windows has only 32 bits for %d.
local function int(number)
  if number < 1e9 then return string.format('%d', number) end
  return string.format('%d%09d', math.floor(number / 1e9), math.floor(number % 1e9))
end
