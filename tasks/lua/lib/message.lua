-- Reads and edits Asynq's protobuf task message, so that a transition is one script.

local MSG = {
  type = 1, payload = 2, id = 3, queue = 4, retry = 5, retried = 6, error = 7,
  unique_key = 10, failed_at = 11, retention = 12, completed_at = 13, header = 15,
}

local function read_varint(bytes, at)
  local value, scale = 0, 1
  while true do
    local byte = string.byte(bytes, at) or 0
    if byte < 128 then return value + byte * scale, at + 1 end
    value, scale, at = value + (byte - 128) * scale, scale * 128, at + 1
  end
end

-- Returns a varint's bytes as numbers, for string.char.
local function varint(value)
  if value < 128 then return value end
  local low = value % 128
  return low + 128, varint((value - low) / 128)
end

-- Returns where the next field starts, this one's number, and its value: for text, where that starts.
local function read_field(bytes, at)
  local tag, value
  tag, at = read_varint(bytes, at)
  local kind = tag % 8
  if kind == 0 then
    value, at = read_varint(bytes, at)
  elseif kind == 2 then
    local length
    length, value = read_varint(bytes, at)
    at = value + length
  else
    at = at + (kind == 1 and 8 or 4)
  end
  return at, (tag - kind) / 8, value
end

local function number_field(bytes, wanted)
  local found, at, number, value = 0, 1, nil, nil
  while at <= #bytes do
    at, number, value = read_field(bytes, at)
    if number == wanted then found = value end
  end
  return found
end

-- Longest, if given, cuts each text before it is copied, which takes a millisecond for each MiB.
local function text_fields(bytes, wanted, longest)
  local found, at, number, start = {}, 1, nil, nil
  while at <= #bytes do
    at, number, start = read_field(bytes, at)
    if number == wanted then found[#found + 1] = string.sub(bytes, start, math.min(at, start + (longest or at)) - 1) end
  end
  return found
end

local function text_field(bytes, wanted, longest) return text_fields(bytes, wanted, longest)[1] or '' end

local function user_token(msg)
  for _, header in ipairs(text_fields(msg, MSG.header)) do
    if text_field(header, 1) == 'user-token' then return text_field(header, 2) end
  end
  return false
end

-- Encodes a number or a text, under a number below 16. False gives nothing.
local function encoded(number, value)
  if not value then return '' end
  if type(value) == 'number' then return string.char(number * 8, varint(value)) end
  return string.char(number * 8 + 2, varint(#value)) .. value
end

-- Returns bytes with the given fields replaced, or removed where the value is
-- false. Other fields stay as they are, known or not.
local function edited(bytes, changes)
  local parts, at = {}, 1
  while at <= #bytes do
    local after, number = read_field(bytes, at)
    if changes[number] == nil then parts[#parts + 1] = string.sub(bytes, at, after - 1) end
    at = after
  end
  for number, value in pairs(changes) do parts[#parts + 1] = encoded(number, value) end
  return table.concat(parts)
end
