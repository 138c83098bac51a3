set breakpoint pending on
set width 0
break outer
run
set $file = *(char ***)((char *)&__jit_debug_descriptor + 8)
dump binary memory object.elf $file[2] $file[2] + *(long long *)&$file[3]
next
break reached
continue
backtrace

# At every instruction, from the first of outer to its return, the frames lead back to main.
delete
break placed_all
run
break *outer
continue
delete
up
set $return = $pc
down
set $steps = 0
set $lost = 0
while $pc != $return
    if !$_any_caller_is("main", 6)
        x/i $pc
        set $lost = $lost + 1
    end
    stepi
    set $steps = $steps + 1
end
printf "%d steps, %d lost\n", $steps, $lost

break freed
continue
info address outer
