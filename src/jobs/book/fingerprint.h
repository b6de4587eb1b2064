// Digests of all that decides how a piece sounds or is judged.
#pragma once

#include <filesystem>
#include <string>

#include "request/model.h"
#include "request/speech.h"

namespace kinevox {

// Of a model's file or folder, without reading it: the hub's cache names a file by its content, and any other file
// stands for itself by its path, size and time.
std::string fingerprint(const std::filesystem::path& files);

// Of a voice: the model, the content of any recording, and each option that changes a piece. So not the text and the
// seed, nor the format, rate and speed, which the join applies, nor the device and engine, whose pieces are all as
// good.
std::string fingerprint(const SpeechRequest& request, const SpeechModel& model);

}  // namespace kinevox
