kinevox_test(dpt SOURCES control_test.cpp depth_test.cpp LIBRARIES kinevox_dpt kinevox_ltx_depth kinevox_test_parity)
