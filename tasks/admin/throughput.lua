--include keys clock

-- Returns the number of the current minute, and the counts of that many minutes up to it.
--args: minutes number

local current, minutes = math.floor(now_s() / 60), {}
for minute = current - args.minutes + 1, current do
  minutes[#minutes + 1] = redis.call('HGETALL', minute_key(int(minute)))
end
return { current, minutes }
