# The tests that a cross target runs under qemu-user alone. They try many values or sizes and ask
# nothing of the kernel that another test does not, so a second, slower emulator would only repeat
# them. Any test that is not listed runs on the kernel too.
set(KEEL_SWEEP_PROGRAMS test-bad-input test-imm test-wide)
set(KEEL_SWEEPS
  # The assembler and the ports
  far/calls_and_* frames/a_frame_restores_* frames/a_large_frame_* frames/a_slot_*
  labels/*_megabytes_* memory/* operations/* passing/* pools/* reach/* words/each_form_*
  programs/run_through_* sites/each_form_* true_reaches/* veneers/*
  # Damaged images
  refuse/change_to_any_byte_* refuse/every_other_length_* refuse/no_word_of_any_table_*
  refuse/trusted_load_* mutants/*
  # Large inputs
  limits/* */*_linear_time heap/a_huge_object_*
)
