local steps = 0
for start = 1, 40000 do
  local n = start
  while n ~= 1 do
    steps = steps + 1
    if n & 1 == 0 then n = n >> 1 else n = n * 3 + 1 end
  end
end
print(steps)
