kinevox_test(ltx_video_vae
  SOURCES parity_test.cpp checkpoint_test.cpp
  LIBRARIES kinevox_ltx_video_vae kinevox_test_parity)
