kinevox_library(test_support SOURCES scratch.cpp system_${KINEVOX_SYSTEM}.cpp PUBLIC kinevox_base GTest::gmock)
target_include_directories(kinevox_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)

kinevox_library(test_parity SOURCES formula.cpp parity.cpp PUBLIC kinevox_test_support kinevox_weights)
