-- Stores a room's save, unless its writer has lost the lease or has since stored a later one.
local ROOMS, SAVES = unpack(KEYS)
local name, epoch, serial = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local packed = redis.call('HGET', ROOMS, name)
local room = packed and cmsgpack.unpack(packed)
if not room or room.owner == '' or room.epoch ~= epoch or (room.serial or 0) >= serial then
  return redis.error_reply('STALE the save is refused: its lease has gone')
end
redis.call('HSET', SAVES, name, ARGV[4])
room.serial = serial
return redis.call('HSET', ROOMS, name, cmsgpack.pack(room))
