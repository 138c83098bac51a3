local a, x = {-1}, 0
for i = 2, 4001 do
  x = (x * 1103515245 + 12345) & 0x7fffffff
  local j = i
  while true do
    local before = a[j - 1]
    if before <= x then break end
    a[j] = before
    j = j - 1
  end
  a[j] = x
end
print(a[2001])
