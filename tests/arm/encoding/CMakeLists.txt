include(../../assembly/assembly.cmake)

keel_assembly_test(test-arm arm-linux-gnueabihf-as)
