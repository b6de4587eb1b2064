kinevox_test(jobs SOURCES diagnosis_test.cpp fit_test.cpp worker_test.cpp LIBRARIES kinevox_jobs)
