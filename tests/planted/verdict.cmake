# Runs COMMAND, which must fail at STAGE and blame what the expression FAULT matches.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE code OUTPUT_VARIABLE report)
if(NOT code EQUAL 1 OR NOT report MATCHES "(^|\n)${STAGE} +FAILED"
   OR NOT report MATCHES "\nat fault: +[^\n]*${FAULT}"
   OR NOT report MATCHES "\n[0-9]+ passed, [1-9][0-9]* failed, [0-9]+ skipped\n$")
  message("${report}")
  message(FATAL_ERROR "expected ${STAGE} to fail and blame ${FAULT}; the exit code was ${code}")
endif()
