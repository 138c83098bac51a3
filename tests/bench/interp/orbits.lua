local steps = 0
for point = 0, 65535 do
  local cx, cy = (point & 255) / 100.0 - 2.0, (point >> 8) / 200.0
  local x, y, n = 0.0, 0.0, 0
  repeat
    local xx, yy = x * x, y * y
    if xx + yy > 4.0 then break end
    local xy = x * y
    y = xy + xy + cy
    x = xx - yy + cx
    n = n + 1
  until n >= 100
  steps = steps + n
end
print(steps)
